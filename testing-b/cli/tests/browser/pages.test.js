// The pages as a reader meets them. `src/render/tests/samples.rs` has the results behind them.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import axe from "axe-core";
import { SCREENS, assertInWindow, box, focused, onPage, texts } from "./browser.js";

const PAGES = ["report", "report-one", "report-three", "report-profiles", "diff-fail", "diff-pass", "diff-incomplete", "diff-sources", "diff-merged", "versus", "bisect", "history"];

for (const [screenName, screen] of Object.entries(SCREENS)) {
  describe(screenName, () => {
    /** @type {(title: string, name: string, body: (page: import("./browser.js").Page) => Promise<void>) => void} */
    const on = (title, name, body) => void test(title, onPage(name, screen, body));

    for (const name of PAGES) {
      on(`${name} fits the width and passes axe in both themes`, name, async (page) => {
        await page.locator("details").evaluateAll((all) => all.forEach((details) => details.setAttribute("open", "")));
        const scrolling = await page.locator("html, .card").evaluateAll((all) => all.filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.textContent?.slice(0, 60)));
        assert.deepEqual(scrolling, []);
        await page.evaluate(axe.source);
        for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
          await page.emulateMedia({ colorScheme });
          // Only the colours differ between the themes.
          const options = colorScheme === "dark" ? `{runOnly: ["color-contrast", "link-in-text-block"]}` : "{}";
          /** @type {import("axe-core").Result[]} */
          const violations = await page.evaluate(`axe.run(${options}).then((results) => results.violations)`);
          assert.deepEqual(violations.map(({ id, nodes }) => `${colorScheme} ${id}: ${nodes[0].html}`), []);
        }
      });
    }

    for (const name of ["report", "diff-fail"]) {
      on(`${name} has each name beside its change, and breaks none within a word`, name, async (page) => {
        const faults = await page.locator(".results tbody tr:visible").evaluateAll((rows) =>
          rows.flatMap((row) => {
            const [name, badge] = [row.querySelector(".name"), row.querySelector(".badge")];
            if (!name || !badge) return ["a row without a name or a change"];
            const [left, right] = [name, badge].map((element) => element.getBoundingClientRect()).sort((a, b) => a.left - b.left);
            const isBeside = right.top < left.bottom && left.right <= right.left && right.right <= innerWidth;
            // Each part of a name between two slashes is a text node.
            const holders = [name, ...name.querySelectorAll("a, .whole")];
            const parts = holders.flatMap((holder) => [...holder.childNodes]).filter((node) => node instanceof Text);
            const isBroken = parts.some((part) => {
              const range = new Range();
              range.setStart(part, 0);
              range.setEnd(part, part.data.trimEnd().length);
              return range.getClientRects().length > 1;
            });
            // A part that is wider than a phone's column has to break.
            return isBeside && !(isBroken && innerWidth > 400) ? [] : [name.textContent];
          }),
        );
        assert.deepEqual(faults, []);
      });
    }

    on("the report opens with every change, times and the worst first", "report", async (page) => {
      assert.deepEqual(await texts(page.locator(".banner")), ["4 worse, 1 better, 3 with no significant change"]);
      assert.deepEqual(await texts(page.locator(".beside .badge")), ["+39.09%", "+16.06%", "+5.05%", "+∞%", "-19.96%", "-50.00%"]);
      const units = page.locator(".beside td.words:not(:has(small))");
      assert.deepEqual((await texts(units)).slice(2), ["sec/op", "allocs/op", "sec/op", "allocs/op"]);
      await assertInWindow(page.locator(".beside .results tbody tr").last());
      assert.equal(await page.getByText("?", { exact: true }).count(), 0);
      assert.equal(await page.locator("details.card:not([open]) > summary").evaluate((summary) => summary.firstChild?.textContent?.trim()), "B/s");
      await page.locator(".beside a").first().click();
      assert.match((await texts(focused(page)))[0], /^CompactOverlappingRanges.*\+39\.09%/);
      await assertInWindow(focused(page));
    });

    on("a curve's values are in reach of the keyboard, and no point covers another", "report-three", async (page) => {
      const chart = page.locator(".chart").first();
      await chart.locator("summary").press("Enter");
      assert.match((await texts(chart.locator("tr:visible")))[0], /^16 161\.4n 160\.3n to 162\.6n$/);
      const dots = await Promise.all((await chart.locator("circle").all()).map(box));
      assert.equal(dots.length, 9);
      for (const [index, a] of dots.entries()) {
        for (const b of dots.slice(0, index)) assert.ok(Math.hypot(a.x - b.x, a.y - b.y) >= 0.95 * a.width);
      }
    });

    on("a table's link takes the focus and the address to its own package's profile", "report", async (page) => {
      const expectShown = async (/** @type {string} */ label, /** @type {string} */ outermost) => {
        await page.getByRole("group", { name: label }).waitFor();
        assert.deepEqual(await texts(page.locator("#benchmark option:checked")), [label]);
        assert.equal(await page.locator(".frame").nth(1).textContent(), outermost);
      };
      await page.locator("#results a:visible", { hasText: "Encode" }).last().press("Enter");
      await expectShown("Encode (store)", "store::run");
      assert.equal(await focused(page).getAttribute("id"), "view");
      await assertInWindow(page.locator("#benchmark"));
      await page.locator("#benchmark").selectOption("Encode (codec)");
      await page.reload();
      await expectShown("Encode (codec)", "codec::run");
      const copied = page.url();
      await page.goBack();
      await expectShown("Encode (store)", "store::run");
      await page.goBack();
      await expectShown("Parse/size=256 (codec)", "codec::run");
      await page.goto("about:blank");
      await page.goto(copied);
      await expectShown("Encode (codec)", "codec::run");
    });

    on("the heap's metric outlasts a change of benchmark", "report", async (page) => {
      await page.getByLabel("Metric").last().selectOption("allocations");
      await page.locator("#benchmark").selectOption("Encode (store)");
      assert.equal(await page.getByLabel("Metric").last().inputValue(), "allocations");
    });

    on("a function in slivers tops the list, and is found by its label", "report", async (page) => {
      const panel = page.locator(".panel").first();
      assert.deepEqual(await texts(panel.locator(".functions tbody tr").first().locator("td")), ["Vec::push", "≈720.0n (45.0%)"]);
      await panel.getByLabel("Find a function").fill("Vec::push");
      assert.equal(await panel.locator(".frame.found").count(), 120);
      assert.equal(await panel.locator("output").textContent(), "Found: ≈720.0n (45.0%)");
      await panel.getByLabel("Find a function").fill("");
      await panel.locator(".functions button", { hasText: "scan::scan" }).click();
      assert.deepEqual(await texts(panel.locator(".frame.found")), ["scan::scan"]);
      await panel.getByLabel("Count library code").check();
      assert.deepEqual(await texts(panel.locator(".functions tbody tr").first().locator("td")), ["scan::scan", "≈490.0n (30.6%)"]);
    });

    on("the mouse reads and zooms a frame, with its cost in the window", "report", async (page) => {
      const panel = page.locator(".panel").first();
      const frame = (/** @type {string} */ name) => panel.locator(`.frame[title^="${name}"]`);
      // The top of the panel is out of sight, as it is at the foot of a deep graph.
      await frame("codec::scan::scan").evaluate((element) => scrollBy(0, element.getBoundingClientRect().top - 250));
      await frame("codec::scan::scan").hover();
      assert.deepEqual(await texts(panel.locator(".detail > *")), ["codec::scan::scan", "total ≈490.0n (30.6%)", "own ≈300.0n (18.8%)"]);
      await assertInWindow(panel.locator(".bar"));
      await assertInWindow(panel.locator(".detail"));
      const color = (/** @type {import("./browser.js").Locator} */ element) => element.evaluate((e) => getComputedStyle(e).backgroundColor);
      assert.equal(await color(frame("__memmove")), await color(panel.locator(".swatch.library")));
      assert.equal(await color(frame("codec::run")), await color(panel.locator(".swatch.users")));
      await frame("codec::scan::scan").click();
      assert.deepEqual(await texts(panel.locator(".frame")), ["all", "codec::run", "scan::scan", "Chars::next"]);
      await panel.getByText("Reset zoom").click();
      assert.ok((await panel.locator(".frame").count()) > 200);
    });

    on("a graph is one tab stop, and the arrows move within it", "report", async (page) => {
      await page.getByLabel("Find a function").first().focus();
      const walk = [
        ["Tab", ""],
        ["Tab", "Vec::push"],
        ["ArrowDown", "scan::scan"],
        ["Tab", "all"],
        ["ArrowDown", "codec::run"],
        ["ArrowDown", "fields::read_all"],
        ["ArrowRight", "scan::scan"],
        ["Enter", "scan::scan"],
        ["ArrowRight", "scan::scan"],
        ["ArrowUp", "codec::run"],
        ["Escape", "all"],
      ];
      for (const [key, label] of walk) {
        await page.keyboard.press(key);
        assert.equal(await focused(page).textContent(), label, key);
        await assertInWindow(focused(page));
      }
      await page.keyboard.press("Tab");
      assert.equal(await focused(page).getAttribute("aria-label"), "Metric");
    });

    on("two profiles are compared by their cost per iteration", "report-profiles", async (page) => {
      const panel = page.locator(".panel").first();
      assert.deepEqual(await texts(panel.locator("h3")), ["CPU change old → new"]);
      assert.deepEqual(await texts(panel.locator(".functions tbody td")), ["scan::scan", "+80.00n"]);
      assert.deepEqual(await texts(panel.locator(".frame.rise")), ["all", "codec::run", "scan::scan"]);
    });

    on("a failed comparison opens with its cause, once, and leads to its graph", "diff-fail", async (page) => {
      assert.equal(await page.locator(".banner.worse").count(), 1);
      const cause = page.getByRole("heading", { name: "the edit" });
      assert.deepEqual(await texts(cause), ["Cause: the edit at src/scan.rs:38"]);
      assert.deepEqual(await texts(page.locator(".diff > span")), ["- let mut out = Vec::<String>::with_capacity(n); // <b>", "+ let mut out = Vec::<String>::new();"]);
      await assertInWindow(page.locator(".diff"));
      assert.equal(await page.getByText("It adds 80 ns to each iteration").count(), 1);
      assert.ok((await box(cause)).y < (await box(page.locator(".fails").first())).y);
      await page.getByRole("link", { name: "BenchmarkParse" }).first().press("Enter");
      await focused(page).locator(".frame", { hasText: "scan::scan" }).hover();
      assert.equal(await page.locator(".detail span").first().textContent(), "total ≈490.0n → ≈570.0n (+80.00n)");
    });

    on("a graph's totals are those of its row", "diff-fail", async (page) => {
      const [base, head] = await texts(page.locator(".fails", { hasText: "BenchmarkParse" }).locator(".value"));
      assert.deepEqual([base, head], ["1.600µ", "1.680µ"]);
      assert.equal(await page.locator(".detail span").first().textContent(), `total ≈${base} → ≈${head} (+80.00n)`);
    });

    on("a passed comparison looks passed", "diff-pass", async (page) => {
      assert.equal(await page.locator(".banner.better").count(), 1);
      assert.equal(await page.locator(".fails").count(), 0);
    });

    on("an incomplete comparison says why, and shows its undecided rows", "diff-incomplete", async (page) => {
      assert.match((await texts(page.locator(".banner.changed")))[0], /^INCOMPLETE: in shard 1\/2 alone, 1 error/);
      assert.match((await texts(page.locator("pre.fails")))[0], /out of <b>cheese$/);
      const verdict = (/** @type {string} */ name) => texts(page.locator("tr:visible", { hasText: name }).locator("strong.changed"));
      assert.deepEqual([await verdict("Noisy"), await verdict("Jittery")], [["in doubt"], ["undecided"]]);
    });

    on("a merged page says how much a missing shard leaves out", "diff-merged", async (page) => {
      assert.match((await texts(page.locator(".banner.changed")))[0], /about 7 of 21 not run/);
      assert.deepEqual(await texts(page.locator("tfoot th")), ["geomean of those measured"]);
    });

    on("the widest interval is drawn widest", "diff-fail", async (page) => {
      const widths = await page.locator("main > div .results line.center").evaluateAll((all) => all.map((line) => line.getBoundingClientRect().width));
      assert.ok(widths[1] > 30 && widths.every((width, row) => row === 1 || width < widths[1] / 3), `${widths}`);
      assert.equal(await page.locator(".fails").first().locator(".arrow").count(), 1);
    });

    on("a step in the history leads to its curve", "history", async (page) => {
      assert.deepEqual(await texts(page.locator("section").first().locator("h2, .badge")), ["At v1.7.0 (8181818181), 2025-08-01: Release 1.7 <b>", "+3.00%", "-20.00%"]);
      await page.locator("section a").first().click();
      await assertInWindow(focused(page));
      const heights = await Promise.all((await focused(page).locator("circle").all()).map(box));
      assert.ok(heights[5].y - heights[6].y > 40, "a step of 3% is plain to see");
      await page.keyboard.press("Tab");
      await page.keyboard.press("Enter");
      assert.equal(await focused(page).locator("..").locator("tr:visible").count(), 11);
    });
  });
}

// What follows does not depend on the width, or depends on one in particular.
/** @type {(title: string, name: string, body: (page: import("./browser.js").Page) => Promise<void>) => void} */
const on = (title, name, body) => void test(title, onPage(name, SCREENS.desktop, body));

on("a comparison's plots are whole at every width", "diff-fail", async (page) => {
  for (const width of [901, 1000, 1080, 1201]) {
    await page.setViewportSize({ width, height: 800 });
    const card = await box(page.locator(".card:has(.fails)"));
    const plot = await box(page.locator(".fails .plot > svg").first());
    assert.ok(plot.width >= 100 && plot.x + plot.width <= card.x + card.width, `at ${width} px`);
  }
});

on("each page's tab has a title of its own, with the outcome first", "diff-fail", async (page) => {
  assert.match(await page.title(), /^FAIL: 3 worse.*the working tree against HEAD$/);
  const titles = new Set();
  for (const name of PAGES) {
    await page.goto(new URL(`${name}.html`, page.url()).href);
    titles.add(await page.title());
  }
  assert.equal(titles.size, PAGES.length);
});

on("the history has intervals, undecided points, the commit of a step and an id for HEAD", "history", async (page) => {
  assert.match((await texts(page.locator("h1")))[0], /\.\.HEAD \(4141414141\)/);
  assert.deepEqual(await texts(page.locator("section td.value").first()), ["+2.60% to +3.40%"]);
  assert.deepEqual(await texts(page.locator(".banner")), ["Steps: 1 worse, 0 better, 1 undecided"]);
  const [stepped, doubtful] = [page.locator(".chart").first(), page.locator(".chart").last()];
  assert.deepEqual(await texts(stepped.locator(".marked")), ["v1.7.0"]);
  const [label, shade] = [await box(stepped.locator(".marked")), await box(stepped.locator(".band.worse"))];
  assert.ok(Math.abs(label.x + label.width / 2 - (shade.x + shade.width)) < 2, "the label stands where the step ends");
  assert.equal(await doubtful.locator(".band.changed").count(), 1);
  assert.match((await texts(doubtful.locator("circle.undecided"))).join("\n"), /^Benchmark\S+ at v1\.9\.0: .* to .*, undecided$/);
  assert.match((await texts(doubtful.locator("tr").last()))[0], /^HEAD 4141414141 /);
});

on("a search finds own names, or else a crate, and says what else to try", "report", async (page) => {
  const panel = page.locator(".panel").first();
  for (const [wanted, found] of [
    ["alloc", "≈5.000n (0.3%) For the crate or module, type “alloc::”."],
    ["codec", "≈1.600µ (100.0%)"],
    ["alloc::vec", "≈720.0n (45.0%)"],
    ["testing_b", "≈0.000 (0.0%) No function, type, module or crate has that name here, outside the harness."],
  ]) {
    await panel.getByLabel("Find a function").fill(wanted);
    assert.equal(await panel.locator("output").textContent(), `Found: ${found}`, wanted);
  }
});

on("a long name is whole on a phone", "report", async (page) => {
  await page.setViewportSize(SCREENS.phone);
  const panel = page.locator(".panel").first();
  await panel.locator(".frame[title*=grow_amortized]").focus();
  for (const name of [panel.locator(".detail strong"), panel.locator(".functions button", { hasText: "grow_amortized" })]) {
    assert.match((await texts(name))[0], /what_is_asked$/);
    assert.ok(await name.evaluate((e) => e.scrollWidth <= e.clientWidth && e.getBoundingClientRect().right <= innerWidth), `${name}`);
  }
});

on("counting library code outlasts a change of benchmark", "report", async (page) => {
  await page.getByLabel("Count library code").first().check();
  await page.locator("#benchmark").selectOption("Encode (store)");
  assert.deepEqual(await texts(page.locator(".functions button").first()), ["scan::scan"]);
  assert.deepEqual(await Promise.all((await page.getByLabel("Count library code").all()).map((it) => it.isChecked())), [true, false]);
});

on("Back returns the focus to the link that was followed", "report", async (page) => {
  for (const link of [page.locator(".beside a").first(), page.locator("#results a:visible").last()]) {
    await link.press("Enter");
    await link.and(page.locator(":not(:focus)")).waitFor();
    await page.goBack();
    await link.and(focused(page)).waitFor({ timeout: 10_000 });
  }
});

on("an address shows its own benchmark however it is spelt, or says that there is none", "report", async (page) => {
  const open = async (/** @type {string} */ fragment) => {
    const address = new URL(`#${fragment}`, page.url()).href;
    await page.goto("about:blank");
    await page.goto(address);
  };
  await open(encodeURIComponent("profile:store:Encode"));
  assert.deepEqual(await texts(page.locator("#benchmark option:checked")), ["Encode (store)"]);
  assert.equal(await focused(page).getAttribute("id"), "view");
  for (const name of ["store:Gone", "100%"]) {
    await open(`profile:${name}`);
    assert.deepEqual(await texts(page.locator("#view")), [`This page has no profile of “${name}”. Choose one from the list.`]);
    await assertInWindow(page.locator("#view"));
  }
  await page.locator("#benchmark").selectOption("Parse/size=256 (codec)");
  assert.equal(await page.locator(".panel").count(), 2);
});

on("sampled figures are marked so", "report", async (page) => {
  assert.deepEqual(await texts(page.locator(".panel output")), ["sec/op", "B/op"].map((unit) => `Costs are in ${unit}, estimated (≈) from samples.`));
});

on("two profiles open with a summary, and each panel keeps its own choices", "report-profiles", async (page) => {
  const row = page.locator(".results tbody tr").first();
  assert.deepEqual(await texts(row.locator("> *")), ["Parse/size=256 old → new", "sec/op", "≈1.600µ", "≈1.680µ", "≈+5.00%"]);
  await assertInWindow(row);
  const searches = page.getByLabel("Find a function");
  await searches.nth(0).fill("scan");
  await searches.nth(2).fill("push");
  await page.locator("#benchmark").selectOption("Encode");
  assert.deepEqual(await Promise.all((await searches.all()).map((it) => it.inputValue())), ["scan", "", "push"]);
});

on("a cause links to its line in the repository", "diff-linked", async (page) => {
  const links = await page.locator("h2 a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
  assert.deepEqual(links, ["Cargo.lock#L212", "src/scan.rs#L38"].map((place) => `https://example.com/a/b/blob/f00d/${place}`));
});

on("the frame that rose most has the full colour, however its change rounds", "diff-fail", async (page) => {
  // 100 × 0.69 / 0.69 is a little over 100.
  await page.locator(".flame-graphs script").evaluate((script) => {
    const [names, [panel]] = JSON.parse(script.textContent ?? "");
    panel.graphs[0] = { ...panel.graphs[0], divisors: [1, 1], frames: [[0, 0, [0, 0.69]], [1, 1, [0, 0.69]]] };
    document.querySelector("[data-panels]")?.replaceChildren();
    script.textContent = JSON.stringify([names, [panel]]).replaceAll("<", "\\u003c");
  });
  const changed = await page.content();
  await page.goto("about:blank");
  await page.setContent(changed);
  const color = (/** @type {string} */ selector) => page.locator(selector).first().evaluate((e) => getComputedStyle(e).backgroundColor);
  await page.locator(".frame.rise").nth(1).waitFor();
  assert.equal(await page.locator(".frame").count(), 2);
  assert.equal(await color(".frame.rise"), await color(".swatch.rise"));
});

on("one allocation reads as one, and rounding is no change", "report-rough", async (page) => {
  assert.equal(await page.locator(".detail span").first().textContent(), "total ≈1 → ≈1 (0)");
  assert.equal(await page.locator(".panel").first().locator(".functions tbody tr").count(), 0);
});
