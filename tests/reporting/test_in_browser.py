import pytest

from browser import launch_chromium, open_page, read_sort_keys
from defect_repos import make_resource

MARKUP = '"><img src=x onerror=alert(1)><script>alert(1)<\\script>{{ 7 * 7 }}$\\frac$&amp;'


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as instance:
        yield instance


def test_table_sorts_and_row_expands_to_show_reasons(browser, sample_report):
    _, report, path = sample_report
    with open_page(browser, path) as page:
        table = page.locator("#recent table")
        risks = [float(key) for key in read_sort_keys(table, 2)]
        assert risks == sorted(risks, reverse=True)
        lines = sorted(entry.changed_line_count for entry in report.risky_commits)
        assert len(set(lines)) > 1
        table.get_by_role("button", name="Lines").click()
        assert [int(key) for key in read_sort_keys(table, 4)] == lines[::-1]
        table.get_by_role("button", name="Lines").click()
        assert [int(key) for key in read_sort_keys(table, 4)] == lines
        assert table.locator("[aria-sort=ascending]").inner_text() == "Lines"

        commit = report.risky_commits[0].assessment.commits[0]
        reason = table.locator("tbody", has_text=commit.commit[:12]).get_by_text(commit.reasons[0].text).first
        assert reason.is_hidden()
        table.get_by_role("button", name=commit.subject, exact=True).click()
        assert reason.is_visible()


def test_controls_are_keyboard_accessible(browser, sample_report):
    with open_page(browser, sample_report[2]) as page:

        def focus_with_tab(selector):
            for _ in range(40):
                page.keyboard.press("Tab")
                if page.locator(f"{selector}:focus").count():
                    return
            pytest.fail(f"Tab never reaches {selector}")

        focus_with_tab("#map input")
        page.keyboard.press("ArrowRight")
        assert page.locator("#map table:visible thead th").nth(1).inner_text() == "File"
        focus_with_tab("#recent thead button")
        page.keyboard.press("Enter")
        assert page.locator("#recent [aria-sort]").inner_text() == "Commit"
        focus_with_tab("#recent [aria-controls]")
        page.keyboard.press("Space")
        assert page.locator("#recent .details:visible").count() == 1


def test_plots_follow_color_scheme(browser, sample_report):
    def read_plot_colors(scheme):
        with open_page(browser, sample_report[2], color_scheme=scheme) as page:
            return set(
                page.eval_on_selector_all(
                    "svg text, svg use, svg g > path",
                    "marks => marks.flatMap(m => ['fill', 'stroke'].map(p => getComputedStyle(m)[p]))",
                )
            )

    light, dark = read_plot_colors("light"), read_plot_colors("dark")
    assert len(light) >= 5
    assert light & dark == {"none"}


def test_untrusted_text_is_escaped_and_fits_narrow_viewport(browser, repo_builder, generate_report):
    name = f"{MARKUP}/\udcff\u202e\x1b[31m{'w' * 200}.tf"
    label = "<b onmouseover=alert(1)>" + "x" * 200
    repo_builder.commit(f"Add </script>{MARKUP}", {name: make_resource(label, 30, 0)})
    repo_builder.commit(f"Fix crash {MARKUP}", {name: make_resource(label, 30, 9)})
    repo_builder.run_git("remote", "add", "origin", "https://ada:hunter2@example.invalid/team/<i>plant.git")
    _, path = generate_report(repo_builder)
    assert "hunter2" not in path.read_text()
    with open_page(browser, path, width=340) as page:
        page.locator("#recent [aria-controls]").first.click()
        page.get_by_label("Blocks").first.check()
        text = page.locator("body").inner_text()
        assert page.locator("h1").inner_text() == "<i>plant"
        assert f"</script>{MARKUP}" in text
        assert f"{MARKUP}/\\xff\\u202e\\x1b[31m" in text
        assert label[:30] in text
        assert page.locator("img, i, [onerror], [onmouseover]").count() == 0
        assert page.locator("script").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_content_security_policy_blocks_injected_script_and_style(browser, sample_report, tmp_path):
    injected = "<script>document.title = 'ran'</script><style>h1 { display: none }</style></main>"
    (tmp_path / "injected.html").write_text(sample_report[2].read_text().replace("</main>", injected))
    page = browser.new_page()
    page.goto((tmp_path / "injected.html").as_uri())
    assert page.title() == "plant · foreshock"
    assert page.locator("h1").is_visible()
    page.close()
