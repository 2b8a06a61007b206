"""Retake the screenshots of the README and docs/web.md: python -m docs.images.retake"""

from pathlib import Path

from benchmarks.serving import chromium, running_server

# An invented trio: a place on GRCh38, two alleles, and the genotypes of child, mother and father.
TRIO = """\
chr1 11796321 G A 0/1 1/1 0/0
chr6 26092913 G A 0/1 0/0 0/1
chr10 43114500 T C 0/1 0/0 0/0
chr11 5227002 T A 0/1 0/1 0/0
chr13 32332592 A C 0/0 0/1 0/1
chr17 7676154 G C 0/1 0/0 1/1
"""
HEADER = "##fileformat=VCFv4.2\n##reference=GRCh38\n"
COLUMNS = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT child mother father"
records = [
    [*cells[:2], ".", *cells[2:4], ".", "PASS", ".", "GT", *cells[4:]]
    for cells in map(str.split, TRIO.splitlines())
]
vcf = HEADER + "".join("\t".join(cells) + "\n" for cells in [COLUMNS.split(), *records])

folder = Path(__file__).parent
with running_server() as server, chromium() as browser:
    page = browser.new_page(viewport={"width": 1240, "height": 1000})
    page.goto(f"{server.url}/#/explain/TP53/R175H")
    page.wait_for_selector(".heat-map")
    page.screenshot(path=folder / "application.png")
    page.locator(".landscape").screenshot(path=folder / "protein.png")
    page.goto(f"{server.url}/#/file")
    page.set_input_files(
        "#upload [type=file]",
        {"name": "trio.vcf", "mimeType": "text/plain", "buffer": vcf.encode()},
    )
    page.get_by_role("button", name="Score the file").click()
    page.mouse.move(0, 0)
    page.wait_for_selector(".results")
    page.screenshot(
        clip={"x": 0, "y": 0, "width": 1240, "height": 650}, path=folder / "results.png"
    )
