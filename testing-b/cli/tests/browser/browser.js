// Opens the sample pages in Chromium, as `make browser-test` has written them.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Locator} Locator */

export const SCREENS = { desktop: { width: 1280, height: 800 }, phone: { width: 390, height: 844 } };

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
});
after(() => browser.close());

/**
 * A test that has a page open. It fails if the page throws or logs an error.
 * @param {string} name
 * @param {{width: number, height: number}} viewport
 * @param {(page: Page) => Promise<void>} body
 */
export const onPage = (name, viewport, body) => async () => {
  const page = await browser.newPage({ viewport });
  /** @type {string[]} */
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  try {
    await page.goto(pathToFileURL(path.resolve(process.env.SAMPLE_PAGES ?? "", `${name}.html`)).href);
    await body(page);
    assert.deepEqual(errors, []);
  } finally {
    await page.close();
  }
};

/** @param {Locator} element */
export async function box(element) {
  const found = await element.boundingBox();
  assert.ok(found, `${element} is not shown`);
  return found;
}

/** @param {Locator} element */
export async function assertInWindow(element) {
  const [{ x, y, width, height }, screen] = [await box(element), element.page().viewportSize()];
  const isInside = screen && x >= 0 && y >= 0 && x + width <= screen.width && y + height <= screen.height;
  assert.ok(isInside, `${element} lies outside the window, at ${x}, ${y}`);
}

/** The text of each element, with single spaces. @param {Locator} elements */
export const texts = async (elements) => (await elements.allTextContents()).map((text) => text.replace(/\s+/g, " ").trim());

/** @param {Page} page */
export const focused = (page) => page.locator(":focus");
