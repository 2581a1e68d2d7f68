"""Small manifests for the review tests, and a person at the page in headless Chromium."""

import json
import os
import shutil

import numpy as np
import pytest
import torch
from lxml import html
from PIL import Image

from figcls.data.images.reader import open_image
from figcls.data.tables import write_table

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 220)}


def mean_colours(figures):
    """Stands in for the network's embedding."""
    colours = [np.mean(open_image(f.image), axis=(0, 1)) if f.image else np.zeros(3) for f in figures]
    return torch.nn.functional.normalize(torch.tensor(np.array(colours), dtype=torch.float32))


def make_manifest(folder, rows, name="manifest.csv"):
    """Row i gets the id `f<i>` and a picture that is red, green or blue in turn, unless it names its own."""
    folder.mkdir(parents=True, exist_ok=True)
    table = []
    for index, row in enumerate(rows):
        if "image" not in row:
            colour = [value + index // 3 % 30 for value in list(COLOURS.values())[index % 3]]
            Image.new("RGB", (24, 16), tuple(colour)).save(folder / f"f{index}.png")
        table.append({"id": f"f{index}", "image": f"f{index}.png"} | row)
    write_table(folder / name, table, list(dict.fromkeys(column for row in table for column in row)))
    return folder / name


def page_data(path):
    return json.loads(html.parse(path, html.HTMLParser(huge_tree=True)).getroot().get_element_by_id("data").text)


def start_chromium(profile):
    binary, driver = shutil.which("chromium") or shutil.which("chromium-browser"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    for flag in [*flags.split(), "disable-sync", "window-size=1400,900", f"user-data-dir={profile}"]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    # With the driver's path given, Selenium downloads nothing.
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Person:
    """Uses a page by mouse and keyboard alone, and reads what it shows."""

    def __init__(self, browser, downloads):
        self.browser, self.downloads, self.saves = browser, downloads, 0

    def open(self, page):
        self.browser.get("about:blank")
        self.browser.get(page.as_uri())
        self._wait_until_open()

    def reload(self):
        self.browser.refresh()
        self._wait_until_open()

    def _wait_until_open(self):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.browser, 60, 0.005).until(lambda _: not self.find("body").get_property("inert"))

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        """Of the elements that match, in reading order."""
        return self.browser.execute_script(
            """const at = (e) => e.getBoundingClientRect();
            return [...document.querySelectorAll(arguments[0])]
                .sort((a, b) => at(a).top - at(b).top || at(a).left - at(b).left)
                .map((e) => e.matches('.card') ? Number(e.dataset.row) : e.textContent.trim())""",
            selector,
        )

    def rows(self, selector=""):
        """The manifest rows of the cards."""
        return self.texts(f".card{selector}")

    def chip(self, row):
        return self.texts(f'.card[data-row="{row}"] .chip')[0]

    def click(self, row, holding=None, part=""):
        card = self.find(f'.card[data-row="{row}"] {part}')
        self._act(lambda actions: actions.click(card), holding)

    def push(self, text):
        """Click the first button whose text has `text`, in the open dialog if there is one."""
        scope = "//dialog[@open]" if self.browser.find_elements("css selector", "dialog[open]") else ""
        buttons = self.browser.find_elements("xpath", f'{scope}//button[contains(., "{text}")]')
        next(button for button in buttons if button.is_displayed()).click()

    def press(self, *keys, holding=None):
        self._act(lambda actions: actions.send_keys(*keys), holding)

    def save(self, push=("Save labels.csv",)):
        """The downloaded file."""
        from selenium.webdriver.support.wait import WebDriverWait

        self.saves += 1
        folder = self.downloads / str(self.saves)
        folder.mkdir(parents=True)
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        for text in push:
            self.push(text)
        done = WebDriverWait(self.browser, 120, poll_frequency=0.05, ignored_exceptions=[FileNotFoundError])
        done.until(lambda _: [path.name for path in folder.iterdir() if path.stat().st_size] == ["labels.csv"])
        return folder / "labels.csv"

    def _act(self, action, holding):
        from selenium.webdriver import ActionChains

        actions = ActionChains(self.browser, duration=0)
        if holding:
            action(actions.key_down(holding)).key_up(holding).perform()
        else:
            action(actions).perform()
