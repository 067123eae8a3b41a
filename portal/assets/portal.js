// Conveniences. Every page works without them.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const on = (type, selector, handle) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });

function enhance(root) {
  for (const element of all("[data-copy]", root)) element.hidden = false;
  for (const element of all("[data-without-script]", root)) element.hidden = true;
  return root;
}
enhance(document);

// fetchPage gives nothing if the server cannot be reached.
async function fetchPage(url, options) {
  try {
    const response = await fetch(url, options);
    return { status: response.status, page: enhance(new DOMParser().parseFromString(await response.text(), "text/html")) };
  } catch {
    return {};
  }
}

// Reloading neither repeats a form nor announces its outcome again.
const address = new URL(document.body.dataset.address ?? location.href, location.href);
address.searchParams.delete("done");
if (document.body.dataset.address || address.href !== location.href) history.replaceState(null, "", address);

on("click", "[data-copy]", async (button) => {
  const source = button.parentElement.querySelector("[data-text]");
  const label = button.querySelector("span");
  try {
    await navigator.clipboard.writeText(source.textContent);
    label.textContent = "Copied";
  } catch {
    // Plain HTTP has no clipboard.
    getSelection().selectAllChildren(source);
    label.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (label.textContent = "Copy"), 2000);
});

// A form is sent once, and its button shows that it is on its way.
on("submit", "form[method=post]", (form, event) => {
  if (form.querySelector("[aria-busy]")) event.preventDefault();
  else (form.querySelector(".primary") ?? event.submitter)?.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => all("[aria-busy]").forEach((button) => button.removeAttribute("aria-busy")));

on("click", "html", (_, event) => all(".menu[open]").forEach((menu) => (menu.open = menu.contains(event.target))));
on("keydown", ".menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

on("click", "[data-add-filter]", (button, event) => {
  event.preventDefault();
  const last = all(".filter", button.form).at(-1);
  const row = last.cloneNode(true);
  for (const input of all("input", row)) input.value = "";
  last.after(row);
  row.querySelector("input").focus();
});

let previewTimer;
on("input", "[name=template], [name=events], [name=patterns]", ({ form }) => {
  clearTimeout(previewTimer);
  const mine = (previewTimer = setTimeout(async () => {
    const { status, page } = await fetchPage(form.dataset.preview, { method: "POST", body: new URLSearchParams(new FormData(form)) });
    if (mine !== previewTimer) return;
    const reason = page?.querySelector("h1")?.textContent ?? "The server cannot be reached";
    document.getElementById("preview").replaceChildren(...(status === 200 ? page.body.childNodes : [`No preview. ${reason}.`]));
  }, 250));
});

// refresh swaps in the page at an address, and keeps the scroll position and the focus.
async function refresh(url, stillWanted) {
  const { status, page } = await fetchPage(url);
  const [old, fresh] = [document.getElementById("page"), page?.getElementById("page")];
  if (status !== 200 || !fresh || !stillWanted()) return status;
  const focusable = "a, button, summary, input, [tabindex]";
  const focused = all(focusable, old).indexOf(document.activeElement);
  if (!fresh.isEqualNode(old)) old.replaceWith(fresh);
  all(focusable, document.getElementById("page"))[focused]?.focus({ preventScroll: true });
  return status;
}

on("click", ".switch a", async (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.replaceState(null, "", link.href);
  // An error has a page of its own. No answer at all may mean that the reader is leaving.
  if ((await refresh(link.href, () => location.href === link.href)) >= 400) location.reload();
});

// A page with something under way follows it, less often as time passes, and never while it is being used.
(async () => {
  for (let wait = 1000; ; wait = Math.min(wait * 1.15, 15000)) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    const url = location.href;
    const idle = () =>
      url === location.href && !document.hidden && getSelection().isCollapsed && !document.querySelector(".menu[open], [aria-busy], #page :active");
    if (document.querySelector("[data-live]") && idle() && [401, 403, 404].includes(await refresh(url, idle))) return;
  }
})();
