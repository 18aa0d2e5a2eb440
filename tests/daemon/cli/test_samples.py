def test_the_samples_can_be_written_again(queuewatch, tmp_path):
    folder = tmp_path / "new" / "folder"
    assert [queuewatch("demo", "shop", "--files", folder).status for _ in range(2)] == [0, 0]
    assert (folder / "shop.csv").read_text().startswith("order,machine,start,end,")


def test_the_samples_replace_no_file_of_the_user(queuewatch, tmp_path):
    (tmp_path / "plan.csv").write_text("our own plan")
    said = queuewatch("demo", "--files", tmp_path)
    assert said.status == 2 and "plan.csv exists" in said.err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"plan.csv": "our own plan"}


def test_a_file_is_refused_as_the_folder(queuewatch, tmp_path):
    (tmp_path / "taken").write_text("")
    said = queuewatch("demo", "shop", "--files", tmp_path / "taken")
    assert said.status == 2 and "cannot write into" in said.err
