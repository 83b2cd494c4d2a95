"""The page as a reader uses it, in either browser."""

import pytest

BOTH_BROWSERS = pytest.mark.parametrize("tab", ["page", "firefox"], indirect=True)

_SETTLE = """() => new Promise(function check(done) {
    document.body?.ariaBusy === "false" ? done() : setTimeout(check, 5, done);
})"""
_AIM = """([selector, text, nth]) => {
    const all = [...document.querySelectorAll(selector)];
    const part = all.filter((one) => one.textContent.includes(text))[nth];
    if (!part.ownerSVGElement) part.scrollIntoView({ block: "nearest" });
    const { x, y, width, height } = part.getBoundingClientRect();
    const centre = [x + width / 2, y + height / 2];
    return (part.closest(".arc") ?? part).contains(document.elementFromPoint(...centre)) && centre;
}"""
_CHOOSE = """([selector, label]) => {
    const list = document.querySelector(selector);
    list.selectedIndex = [...list.options].findIndex((option) => option.text === label);
    list.dispatchEvent(new Event("change"));
}"""
_IN_VIEW = """(selector) => [...document.querySelectorAll(selector)].filter((part) => {
    const { left, right, top, bottom } = part.getBoundingClientRect();
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    return [[left + 3, y], [right - 3, y], [x, top + 3], [x, bottom - 3]].every((point) =>
        part.contains(document.elementsFromPoint(...point).find((hit) => !hit.closest(".arc"))));
}).map((part) => part.textContent)"""
_BARS = """() => Object.fromEntries([...document.querySelectorAll(".variable")].map((box) => [
    box.ariaLabel,
    Object.fromEntries([...box.querySelectorAll(".row")].map((row) => {
        const texts = [...row.querySelectorAll("text")].map((text) => text.textContent);
        const [track, bar] = [...row.querySelectorAll("rect")].map((r) => r.width.baseVal.value);
        return [texts.slice(0, -2).join(" "), [...texts.slice(-2), bar / track]];
    })),
]))"""
_SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("#canvas :is(text, span)")]
    .filter((text) => getComputedStyle(text).visibility === "visible")
    .map((text) => parseFloat(getComputedStyle(text).fontSize) * (text.getScreenCTM?.().a ?? 1)))"""


class Explorer:
    """Every action waits for its answer, and a click fails on what is out of sight."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.evaluate(_SETTLE)

    def open(self, address):
        self.page.goto(address)
        self.settle()
        return self

    def back(self):
        self.page.go_back()
        self.page.evaluate("() => new Promise(requestAnimationFrame)")
        self.settle()

    def aim(self, selector, text="", nth=0):
        centre = self.page.evaluate(_AIM, [selector, text, nth])
        assert centre, f"{selector} {text} is out of sight"
        return centre

    def click(self, selector, text="", nth=0, times=1):
        self.page.mouse.click(*self.aim(selector, text, nth), click_count=times)
        self.settle()

    def choose(self, selector, label):
        self.page.evaluate(_CHOOSE, [selector, label])
        self.settle()

    def type(self, text, *keys):
        self.page.keyboard.type(text)
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def search(self, *queries):
        for query in queries:
            self.click("#search")
            self.type(query, "Enter")

    def toggle(self, variable, state):
        self.click(f'.row[aria-label^="{variable} = {state}:"]')

    def download(self, selector):
        with self.page.expect_download() as download:
            self.click(selector)
        return download.value

    def all(self, selector, property="textContent"):
        script = "([s, p]) => [...document.querySelectorAll(s)].map((part) => part[p])"
        return self.page.evaluate(script, [selector, property])

    def in_view(self, selector):
        """The texts of the parts that nothing cuts off or covers."""
        return self.page.evaluate(_IN_VIEW, selector)

    @property
    def address(self):
        return self.page.evaluate("() => location.href")

    @property
    def evidence(self):
        return self.all("#evidence button")

    @property
    def smallest_text(self):
        """In pixels, on the drawing."""
        return self.page.evaluate(_SMALLEST_TEXT)

    def bars(self):
        """{variable: {state: (percentage, change, share of the bar)}} as drawn."""
        return self.page.evaluate(_BARS)

    def agrees_with(self, network, evidence, baseline=None):
        bars, posteriors = self.bars(), network.beliefs(evidence)
        baseline = baseline or network.beliefs()
        assert bars
        for variable, rows in bars.items():
            states = {str(state): state for state in network.states(variable)}
            for label, (percentage, change, length) in rows.items():
                share, before = (own[variable][states[label]] for own in (posteriors, baseline))
                points = float(change.replace("−", "-").replace("·", "0"))
                assert float(percentage.strip("<>%")) == pytest.approx(100 * share, abs=0.1)
                assert points == pytest.approx(100 * (share - before), abs=0.051)
                assert length == pytest.approx(share, abs=1e-4)
