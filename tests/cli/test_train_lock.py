from deogen.errors import DeogenError


def test_of_two_trainings_into_one_folder_the_second_is_refused(run, tmp_path, monkeypatch):
    (tmp_path / "labels.csv").write_text("variant,label\nTP53 R175H,pathogenic\nTP53 P72R,benign\n")
    command = "train", "--labels", tmp_path / "labels.csv", "-o", tmp_path / "model"
    second = []

    def training(*_, **__):
        monkeypatch.undo()
        second.extend(run(*command))
        raise DeogenError("The first got as far as training.")

    monkeypatch.setattr("deogen.model.training.train", training)
    assert "as far as training" in run(*command)[2]
    assert second[0] == 2 and "being written by another deogen command" in second[2]
    assert list((tmp_path / "model").iterdir()) == []
