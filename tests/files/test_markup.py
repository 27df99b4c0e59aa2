import pytest

from rsta.core.text.markup import without_tags


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("<p>H<sub>2</sub>O</p><p>Boils <b>fast</b>.</p>", "H2O Boils fast."),
        ("<span>Red</span><span>Blue</span>", "Red Blue"),
        ('<meta charset="utf-8"><section>Warm<o:p></o:p></section><!-- old --><script>a < b</script>', "Warm"),
        ("Gets <id> as List<User> in a <style> of yours", "Gets <id> as List<User> in a <style> of yours"),
        ("Warm<style>" + "p {margin: 0} " * 20 + "</style>", "Warm"),
    ],
)
def test_markup_goes_and_placeholders_stay(written, read):
    assert " ".join(without_tags(written, 120).split()) == read
