// @ts-check
// Gives the focus back to the link that was followed, when the reader goes back.

const links = [...document.links];

for (const [link, element] of links.entries()) {
  element.addEventListener("click", () => history.replaceState({ ...history.state, link }, ""));
}

// The browser moves the focus itself after this event, if the address has a fragment.
addEventListener("popstate", ({ state }) => setTimeout(() => links[state?.link]?.focus()));
