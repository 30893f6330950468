"""Prints how much of a 60 Hz frame the explorer takes to follow a slider, as rows of a table."""

import shutil
import sys
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

FRAME_MS = 1000 / 60
DRAG = """async () => {
  const times = [];
  for (let registers = 16; registers < 216; registers++) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    field("regs").value = registers;
    updateExplorer();
    document.body.offsetHeight;  // Lays the page out.
    times.push(performance.now() - start);
  }
  return times;
}"""


def main() -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(Path(sys.argv[1]).resolve().as_uri())
        page.wait_for_selector("#explore .plot")
        for words, is_two in (("one GPU", False), ("two GPUs", True)):
            page.set_checked("[name=two]", is_two)
            share = median(page.evaluate(DRAG)) / FRAME_MS
            print(f"| The explorer follows a slider, {words} | A 60 Hz frame | {share:.2f} | 1 |")


if __name__ == "__main__":
    main()
