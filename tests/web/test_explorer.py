from pathlib import Path

import pytest
from playwright.sync_api import expect


@pytest.fixture
def explorer(page, build):
    page.goto((build / "web/explorer.html").as_uri())
    page.wait_for_selector("#explore .plot")
    return page


def assert_close(ours, theirs):
    """The two C libraries round their last digits differently."""
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        ours, theirs = list(ours.values()), list(theirs.values())
    if isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_close(*pair)
    else:
        assert ours == (pytest.approx(theirs, rel=1e-6) if isinstance(theirs, float) else theirs)


def shown_answer(page, command, containing, column=0):
    """Checks that the command that the page shows gives the page's answer, and returns that."""
    article = page.locator("article").nth(column)
    expect(article.locator(".command")).to_contain_text(containing)
    words = article.locator(".command").inner_text().split()[1:]
    answer = page.evaluate("words => ask(words)", words)
    assert article.locator(".verdict").inner_text() == answer["verdict"]
    assert_close(answer["data"], command(*words))
    return answer["data"]


def test_it_is_one_small_file(build):
    assert (build / "web/explorer.html").stat().st_size < 3_000_000


def test_a_slider_works_by_keyboard(explorer, command):
    assert shown_answer(explorer, command, "--regs 40")["blocks_per_sm"] == 6
    explorer.get_by_role("slider", name="Registers per thread").press("ArrowRight")
    assert shown_answer(explorer, command, "--regs 41")["blocks_per_sm"] == 5
    expect(explorer.locator(".sm").first).to_contain_text("holding 5 blocks")
    explorer.get_by_role("button", name="Pause").press("Enter")
    expect(explorer.locator(".flow p").first).to_contain_text("Wave 2 of 2 fills 240 of 660 slots.")


def test_every_kernel_and_vendor_equals_the_command(explorer, command):
    gpus = ["8800-gtx", "mi300x", "m1-ultra", "rtx-4090"] * 3
    kernels = explorer.locator("[name=kernel] optgroup option").all_text_contents()
    assert len(kernels) == len(list(Path("data/traces").iterdir()))
    for kernel, gpu in zip([*kernels, "adjustable"], gpus, strict=False):
        explorer.select_option("[name=kernel]", kernel)
        explorer.select_option("[name=gpu]", gpu)
        shown_answer(explorer, command, f"{kernel}.toml --gpu {gpu}")


def test_two_gpus_and_an_invented_one_live_in_the_url(explorer, command):
    explorer.check("[name=two]")
    explorer.locator(".gpu summary").nth(1).click()
    explorer.fill("[name=other_sms]", "50")
    explorer.wait_for_url("**/*other_sms=50*")
    explorer.reload()
    assert shown_answer(explorer, command, "--set sms=50", 1)["sms_used"] == 50
    assert shown_answer(explorer, command, "h100-sxm")["sms_used"] == 132


def test_a_bad_value_is_explained(explorer):
    explorer.fill("[name=block]", "0")
    expect(explorer.locator(".verdict").first).to_contain_text("--block 0")


def test_a_pasted_log(explorer, command):
    name = "<img/src=x/onerror=alert(1)></script>"
    explorer.click("text=Paste a ptxas log")
    explorer.fill(
        "#log",
        f"ptxas info    : Compiling entry function '{name}' for 'sm_80'\n"
        "ptxas info    : Used 72 registers, used 1 barriers, 4096 bytes smem\n",
    )
    explorer.get_by_role("button", name=name).click()
    assert shown_answer(explorer, command, "--regs 72")["dynamic_shared_bytes"] == 4096
    expect(explorer.locator(".warnings").first).to_contain_text("registers are for sm_80")


def test_every_lesson_equals_the_terminals(explorer, command):
    explorer.get_by_role("button", name="Lessons").click()
    for lesson in command("learn")["lessons"]:
        explorer.get_by_role("button", name=lesson["title"]).click()
        for index, step in enumerate(command("learn", lesson["name"])["steps"]):
            shown = explorer.locator(".step").nth(index)
            assert "Model" not in shown.inner_text()
            shown.locator("input").fill("1")
            shown.locator("input").press("Enter")
            for key in ("text", "question", "model_text", "measured_text", "explanation"):
                assert (step[key] or "") in shown.inner_text()


def test_a_teachers_lesson(explorer):
    explorer.get_by_role("button", name="Lessons").click()
    files = [f"tests/files/v1/{name}" for name in ("times.csv", "lesson.toml", "launch.toml")]
    explorer.set_input_files("#lesson-files", files)
    expect(explorer.locator("#lesson > h2")).to_have_text("A teacher's <own> lesson")
