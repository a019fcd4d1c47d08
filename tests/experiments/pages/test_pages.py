import base64
from xml.etree import ElementTree

from matplotlib.figure import Figure
from qblue.common.spreadsheet import as_csv
from qblue.experiments.pages import figure_style, label, save_figure, write_page
from qblue.experiments.pages.tables import as_latex


def test_users_text_stays_text_in_a_figure_and_log_ticks_are_plain(tmp_path):
    with figure_style():
        figure = Figure(figsize=(3, 2))
        figure.subplots().set(title=label("$\\nosuchcommand$ \x1b"), xscale="log", xlim=(1, 1000))
    source = save_figure(figure, tmp_path / "v1.5")
    svg = (tmp_path / "v1.5.svg").read_text()
    assert ElementTree.fromstring(svg).tag.endswith("svg")
    assert "$\\nosuchcommand$ \\x1b" in svg and "<!-- 1000 -->" in svg and "mathdefault" not in svg
    assert base64.b64decode(source.partition(",")[2]).decode() == svg
    assert sorted(path.name for path in tmp_path.iterdir()) == ["v1.5.png", "v1.5.svg"]


def test_a_long_label_keeps_both_ends():
    assert label("start" + "x" * 100 + "end", width=12) == "startx…xxend"


def test_users_text_stays_text_in_a_page(tmp_path):
    template = tmp_path / "mine.html"
    template.write_text(
        '{% extends "base.html" %}{% from "parts.html" import table, figure %}'
        '{% block body %}{{ table([title], [[title]]) }}{{ figure("data:,", title) }}{% endblock %}'
    )
    write_page(tmp_path / "page.html", template, title='"><script>{{ 7 * 7 }}')
    page = (tmp_path / "page.html").read_text()
    assert "<script>" not in page
    assert page.count("&#34;&gt;&lt;script&gt;{{ 7 * 7 }}") == 6


def test_users_text_stays_text_in_a_spreadsheet_and_in_latex():
    rows = [{"name": name, "value": -0.1, "none": None} for name in ("=1+1", " @x", "a,\rb")]
    assert as_csv(rows) == "name,value,none\n'=1+1,-0.1,\n' @x,-0.1,\n\"a,\\rb\",-0.1,\n"
    lines = as_latex(["a"], [["[5%] \\input{x}"], ["dbm-2 -1 [-2, 0]"]], "test").splitlines()
    assert lines[5:7] == [r"{[}5\%{]} \textbackslash{}input\{x\} \\", r"dbm-2 $-$1 {[}$-$2, 0{]} \\"]
