"""Small manifests for the review tests, and a person at the page in headless Chromium or Firefox."""

import base64
import gzip
import json
import os
import shutil

import numpy as np
import pytest
import torch
from lxml import html
from PIL import Image

from figcls.data.images.reader import open_image
from figcls.data.tables import read_table, write_table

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


def make_panels(folder, boxes, **cells):
    """A manifest as `figcls sort` writes it, of one 400 × 200 figure whose every pixel differs, cut into `boxes`."""
    (folder / "images").mkdir(parents=True)
    (folder / "panels").mkdir()
    y, x = np.mgrid[:200, :400]
    whole = Image.fromarray(np.dstack([x % 256, y, x // 256 * 200]).astype(np.uint8))
    whole.save(folder / "images/whole.png")
    rows = []
    for letter, box in zip("ABCD", boxes, strict=False):
        whole.crop(box).save(folder / f"panels/{letter}.png")
        row = {"image": f"panels/{letter}.png", "parent": "images/whole.png", "group": "g", "licence": "CC BY"}
        row |= {"panel": letter, "subcaption": f"Part {letter}.", "caption": "All parts.", "title": "On gels"}
        rows.append(row | dict(zip(("x0", "y0", "x1", "y1"), box, strict=True)) | guessed("GGEL", 0.9) | cells)
    return make_manifest(folder, [row | {"sorted_by": "pretrained"} for row in rows])


def guessed(name, confidence, **more):
    return {"predicted": name, "confidence": confidence, "unfamiliar": "false", "error": ""} | more


def labels(path, column="label"):
    return [row[column] for row in read_table(path)]


def page_data(path):
    return json.loads(_script(path, "data"))


def saved_rows(path):
    """What a page saves before anything is changed in it."""
    table = json.loads(gzip.decompress(base64.b64decode(_script(path, "manifest"))))
    return [{name: table["texts"][i] for name, i in zip(table["columns"], row, strict=True)} for row in table["rows"]]


def _script(path, name):
    return html.parse(path, html.HTMLParser(huge_tree=True)).getroot().get_element_by_id(name).text


def start_chromium(profile, downloads):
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
    saving = {
        "download.default_directory": str(downloads),
        "profile.default_content_setting_values.automatic_downloads": 1,
    }
    options.add_experimental_option("prefs", saving)
    # With the driver's path given, Selenium downloads nothing.
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def start_firefox(profile, downloads):
    binary, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (binary and driver):
        pytest.skip("needs firefox and geckodriver on PATH")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = binary
    for argument in ("-headless", "--width=1400", "--height=900", "-profile", str(profile)):
        options.add_argument(argument)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    options.set_preference("network.dns.disabled", True)
    return webdriver.Firefox(options, webdriver.FirefoxService(driver))


BROWSERS = {"chromium": start_chromium, "firefox": start_firefox}
in_both_browsers = pytest.mark.parametrize("browser_name", BROWSERS)
"""Other tests use Chromium alone, to save time."""


class Person:
    """Uses a page by mouse and keyboard alone, and reads what it shows."""

    def __init__(self, browser, downloads, folder):
        self.browser, self.downloads, self.folder, self.saves = browser, downloads, folder, 0

    def open(self, page):
        assert self.errors() == []
        self.browser.get("about:blank")
        self.browser.get(page.as_uri())
        self._wait_until_open()

    def reload(self):
        assert self.errors() == []
        self.browser.refresh()
        self._wait_until_open()

    def _wait_until_open(self):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.browser, 60, 0.02).until(lambda _: not self.find("body").get_property("inert"))
        self.browser.execute_script(
            """const errors = (document.body.dataset.errors = "", document.body.dataset);
            addEventListener("error", (event) => (errors.errors += `${event.error?.stack} ${event.message}|`));
            addEventListener("unhandledrejection", (event) => (errors.errors += `${event.reason}|`));"""
        )

    def errors(self):
        """What the page's scripts have thrown."""
        return self.browser.execute_script("return (document.body?.dataset.errors ?? '').split('|').slice(0, -1)")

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
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'nearest'})", card)
        self._act(lambda actions: actions.click(card), holding)

    def tick(self, *rows):
        for row in rows:
            self.click(row, part=".tick")

    def button(self, text):
        """The first button whose text or title has `text`, in the open dialog if there is one."""
        return self.browser.execute_script(
            """const buttons = (document.querySelector("dialog[open]") ?? document).querySelectorAll("button");
            const shown = [...buttons].filter((button) => button.checkVisibility());
            return shown.find((button) => button.textContent.includes(arguments[0]))
                ?? shown.find((button) => button.title.includes(arguments[0]))""",
            text,
        )

    def push(self, text):
        self.button(text).click()

    def press(self, *keys, holding=None):
        self._act(lambda actions: actions.send_keys(*keys), holding)

    def double_click(self, element):
        self._act(lambda actions: actions.double_click(element), None)

    def drag(self, start, end=None, holding=None):
        """Between two pixels of the parent figure, in the dialog for boxes. Without an end, it is a click."""
        script = """const at = new DOMPoint(...arguments[0]).matrixTransform(
            document.getElementById("box-canvas").getScreenCTM());
            return [Math.round(at.x), Math.round(at.y)]"""
        first, last = (self.browser.execute_script(script, point) for point in (start, end or start))

        def action(actions):
            pointer = actions.w3c_actions.pointer_action
            pointer.move_to_location(*first).pointer_down().move_to_location(*last).pointer_up()
            for _ in range(4):
                actions.w3c_actions.key_action.pause()
            return actions

        self._act(action, holding)

    def scroll_to(self, top):
        self.browser.execute_async_script(
            """const [grid, done] = [document.getElementById("grid"), arguments[1]];
            grid.scrollTop = arguments[0];
            requestAnimationFrame(() => requestAnimationFrame(() => done()))""",
            top,
        )

    def save(self, push=("Save labels.csv",), name="labels.csv"):
        """The downloaded file, in a folder of its own."""
        from selenium.webdriver.support.wait import WebDriverWait

        self.saves += 1
        folder = self.folder / str(self.saves)
        folder.mkdir(parents=True)
        for text in push:
            self.push(text)
        done = WebDriverWait(self.browser, 60, poll_frequency=0.05, ignored_exceptions=[FileNotFoundError])
        done.until(lambda _: [(p.name, p.stat().st_size > 0) for p in self.downloads.iterdir()] == [(name, True)])
        return (self.downloads / name).rename(folder / name)

    def _act(self, action, holding):
        from selenium.webdriver import ActionChains

        actions = ActionChains(self.browser, duration=0)
        if holding:
            action(actions.key_down(holding)).key_up(holding).perform()
        else:
            action(actions).perform()
