import re

from raylint.model.diagnostics import Diagnostic, Location, Related, Span, Suggestion
from raylint.reports import Context, render


def span(row, column, end_row, end_column, filename="a.py", cell=None):
    return Span(filename, cell, Location(row, column), Location(end_row, end_column))


def shown(lines, at, *related, help="", fix=None, **options):
    """`lines` maps rows to text, the same for every file."""
    related = tuple(Related(*each) for each in related)
    diagnostic = Diagnostic("RAY301", "name", "warning", "message", help, at, "here", related, fix)
    return render("full", [diagnostic], Context(lambda _, __, row: lines.get(row), **options))


def frame(*arguments, **options):
    return shown(*arguments, **options).splitlines()[3:-1]


def test_a_finding_with_a_related_place_and_a_fix():
    lines = {9: "    trainable=self.objective,", 22: '    resources={"gpu": 1},'}
    related = span(22, 15, 22, 25), "the first run asks for this"
    fix = Suggestion("safe", "wrap it", ())
    assert shown(lines, span(9, 15, 9, 29), related, help="wrap it once", fix=fix) == (
        "warning[RAY301]: message\n"
        "  --> a.py:9:15\n"
        "   |\n"
        " 9 |     trainable=self.objective,\n"
        "   |               ^^^^^^^^^^^^^^ here\n"
        "...\n"
        '22 |     resources={"gpu": 1},\n'
        "   |               ---------- the first run asks for this\n"
        "   |\n"
        "help: wrap it once (--fix does this)\n"
    )


def test_help_of_several_lines_and_an_unsafe_fix():
    fix = Suggestion("unsafe", "", ())
    text = shown({1: "a"}, span(1, 1, 1, 2), help="ask for a GPU\nor share one", fix=fix)
    assert text.endswith(
        "help: ask for a GPU (--fix --unsafe-fixes does this)\n      or share one\n"
    )


def test_other_files_and_cells_get_frames_of_their_own():
    other = span(1, 1, 1, 2, "b.ipynb", 3), "there"
    assert shown({1: "a"}, span(1, 1, 1, 2), other).splitlines()[5:] == [
        "  |",
        " ::: b.ipynb:cell 3:1:1",
        "  |",
        "1 | a",
        "  | - there",
        "  |",
    ]


def test_spans_on_one_line_and_a_gap_of_one_line():
    related = (span(1, 1, 1, 2), "left"), (span(3, 1, 3, 1), "")
    assert frame({1: "f(x)", 2: "between", 3: "g"}, span(1, 3, 1, 4), *related) == [
        "1 | f(x)",
        "  | - left",
        "  |   ^ here",
        "2 | between",
        "3 | g",
        "  | -",
    ]


def test_a_span_of_many_lines_shows_its_ends():
    lines = {1: "x = f(", **dict.fromkeys(range(2, 8), "    a,"), 8: ").g()"}
    assert frame(lines, span(1, 5, 8, 2)) == [
        "1 | x = f(",
        "  |     ^^",
        "2 |     a,",
        "  |     ^^",
        "...",
        "8 | ).g()",
        "  | ^ here",
    ]


def test_a_span_that_takes_in_its_newline_stays_on_its_line():
    assert frame({1: "abc", 2: "d"}, span(1, 1, 2, 1)) == ["1 | abc", "  | ^^^ here"]


def test_underlines_follow_tabs_wide_and_combining_characters():
    assert frame({1: "\t'訓e\u0301', '練'"}, span(1, 9, 1, 12)) == [
        "1 |     '訓e\u0301', '練'",
        "  |            ^^^^ here",
    ]


def test_underlines_follow_escapes():
    assert frame({1: "'é\x1b' + x"}, span(1, 8, 1, 9), unicode=False) == [
        "1 | '\\xe9\\x1b' + x",
        "  |              ^ here",
    ]


def test_a_long_line_is_cut_around_each_span():
    lines = {1: "first" + "." * 5000 + "second" + "," * 5000}
    rows = frame(lines, span(1, 5006, 1, 5012), (span(1, 1, 1, 6), ""))
    assert max(map(len, rows)) < 160
    assert rows[0].index("first") == rows[1].index("-----")
    assert rows[2].index("second") == rows[3].index("^^^^^^ here")


def test_a_file_without_text_has_no_frame():
    assert shown({}, span(1, 1, 1, 1)) == "warning[RAY301]: message\n --> a.py:1:1\n  = here\n"


def test_colour_adds_nothing_but_colour():
    arguments = {1: "f(x)"}, span(1, 3, 1, 4), (span(1, 1, 1, 2), "left")
    coloured = shown(*arguments, help="help", color=True)
    assert "\x1b[1;33m^ here\x1b[0m" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == shown(*arguments, help="help")
