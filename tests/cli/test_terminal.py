import deogen


def test_the_change_comes_before_the_gene_then_context_and_the_paragraph(run):
    _, out, _ = run("predict", "TGFBR1", "N45S")
    headings = ["The change", "The gene", "Context, not part of the score", "For a report"]
    assert [line for line in out.splitlines() if line in headings] == headings
    assert "Activin types I and II receptor domain" in out
    assert " ".join(out.split()).endswith(deogen.predict("TGFBR1", "N45S").report_text)


def test_bp4_stands_beside_the_splicing_caveat(run):
    level = run("predict", "BRCA1", "P871L")[1].splitlines()[2]
    assert "BP4" in level and "splicing" in level


def test_explain_adds_every_input_the_rank_and_links(run):
    plain, full = (run("predict", "HRAS", "G12V", *flag)[1] for flag in ([], ["--explain"]))
    for part in ("Synonymous constraint:", "Scores higher than", "https://alphafold.ebi.ac.uk"):
        assert part in full and part not in plain


def test_the_dna_change_and_the_note_come_before_the_bars(run):
    assert "NM_005343.4:c.35G>T" in run("predict", "HRAS:c.35G>T")[1].splitlines()[0]
    heading = run("predict", "TP53", "T125M")[1].split("\n\n")[0]
    assert deogen.predict("TP53", "T125M").note in " ".join(heading.split())
