import shutil
from pathlib import Path

import pytest
from bench_kit import OWN_ARM, ablate, invoke, run

from rsta.core.errors import ConfigError

RELEASED = Path(__file__).parents[1] / "released"


def test_the_page_explains_each_arm_and_marks_the_best_at_each_k_on_a_phone_too(browser):
    rows = ablate("--out", "out", "--ranker", OWN_ARM, arms="rsta,similarity,random,oracle", episodes=12)["rows"]
    page, loaded, errors = browser.new_page(viewport={"width": 390, "height": 800}), [], []
    page.on("request", lambda request: loaded.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(address := Path("out/report.html").absolute().as_uri())

    arms = [row.split("\t") for row in page.get_by_role("table", name="The arms").locator("tr").all_inner_texts()]
    assert [name for name, _ in arms] == ["rsta", "similarity", "random", "oracle", OWN_ARM]
    assert len({about for _, about in arms}) == 5

    table = page.get_by_role("table", name="Utility, by arm and K")
    cells = [row.split("\t") for row in table.locator("tbody tr").all_inner_texts()]
    for k in (1, 2):
        rivals = {row["arm"]: row["utility"] for row in rows if row["k"] == k and row["arm"] != "oracle"}
        best = [arm for arm, utility in rivals.items() if utility == max(rivals.values())]
        assert [row[0] for row in cells if "★" in row[k]] == best != list(rivals)

    cohorts = page.get_by_role("cell", name="ordinary", exact=True).first
    assert not page.locator("details table").first.is_visible()
    page.get_by_text("The effect in each cohort").click()
    assert page.locator("details table").first.is_visible() and cohorts.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert (loaded, errors) == ([address], [])
    page.close()


def test_a_folder_of_the_last_release_still_reports_and_says_why_it_cannot_go_on():
    shutil.copytree(RELEASED / "sweep-1", "old")
    before = {path: path.read_bytes() for path in Path("old").iterdir()}
    assert run("card", "new", "--sweep", "old")["outcomes"]["method"].startswith("Simulated: 3 episodes of rsta at K=2")
    assert run("why", "--sweep", "old")["failed"] == Path("old/episodes.jsonl").read_text().count('"verdict":{')
    assert "search_catalog" in invoke("why", "rsta/k=2/length=10/0", "--sweep", "old").stdout
    with pytest.raises(ConfigError, match=r"earlier release.*cannot go on.*Use another --out"):
        ablate("--out", "old", world="hardware")
    assert all(path.read_bytes() == content for path, content in before.items())
