// Sends every form that posts, and shows the outcome without leaving the page. A refusal appears
// inside its form, and a success redraws the page around what was typed in the other forms.

const ONE_GESTURE_MS = 2000;

let leaving = false;
let lastPlace = null;
let afterSignIn = null;
let sending = Promise.resolve();

const isPosted = (form) => form.getAttribute("method") === "post";
const listOf = (form) => `${form.closest("section")?.id} ${form.getAttribute("action")}`;
const formsIn = (list) => [...document.querySelectorAll("main form")].filter((form) => listOf(form) === list);

function isChanged(field) {
  if (field.options) {
    return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
  }
  return field.value !== (field.defaultValue ?? field.value) || field.checked !== field.defaultChecked;
}

const holdsTyping = (form) => [...form.elements].some(isChanged);

function make(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function showRefusal(form, button, { message, version, newer }) {
  const box = make("div", "", { className: "refusal", role: "alert" });
  const line = box.appendChild(make("p"));
  line.append(...message.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? make("code", part) : part)));
  if (newer) {
    box.appendChild(make("details")).append(make("summary", "The newer version"), make("pre", newer, { className: "long", dir: "auto" }));
  }
  if (version) {
    box.appendChild(make("button", "Replace it with mine", { type: "button" })).onclick = () => {
      form.elements.version.value = version;
      form.requestSubmit(button);
    };
  }
  form.append(box);
  box.scrollIntoView({ block: "nearest" });
}

function redraw(html, sent) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const isKept = (node) => node.dataset?.chart || (node instanceof HTMLFormElement && node !== sent && holdsTyping(node));
  const focused = document.activeElement;
  if (sent.closest("main")) {
    const list = listOf(sent);
    lastPlace = { list, index: formsIn(list).indexOf(sent) };
  }
  document.title = page.title;
  for (const part of ["#main", "#toast"]) {
    Idiomorph.morph(document.querySelector(part), page.querySelector(part), {
      callbacks: {
        beforeNodeMorphed: (node) => !isKept(node),
        beforeAttributeUpdated: (name) => name !== "open",
      },
    });
  }
  // Where the pressed button has gone with its row, the row that took its place gets the focus.
  if (!focused.isConnected && !document.querySelector("main :focus")) {
    const forms = lastPlace ? formsIn(lastPlace.list) : [];
    const heir = (forms[lastPlace?.index] ?? forms.at(-1))?.querySelector("button");
    (heir ?? document.querySelector("#toast button") ?? document.querySelector("#main")).focus({ preventScroll: true });
  }
}

async function follow(url, form) {
  const there = new URL(url, location);
  if (there.pathname + there.search === location.pathname + location.search) {
    const page = await fetch(there);
    const html = await page.text();
    if (!page.redirected && html.includes('id="toast"')) return redraw(html, form);
  }
  leaving = form;
  location.assign(there);
  // The form stays busy while the next page loads, unless the person chooses to stay.
  await new Promise((resolve) => setTimeout(resolve, ONE_GESTURE_MS));
  leaving = false;
}

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const action = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const reply = await fetch(action, { method: "POST", body, headers: { "X-In-Place": "true" } });
  const dialog = document.querySelector("#sign-in");
  if (reply.status === 401 && dialog) {
    afterSignIn = () => form.requestSubmit(button);
    return dialog.showModal();
  }
  if (!reply.ok) {
    const isOurs = reply.headers.get("Content-Type") === "application/json";
    return showRefusal(form, button, isOurs ? await reply.json() : { message: `The server answered ${reply.status}. Try again.` });
  }
  // The server answers a repeat of this form from memory, so the next sending must differ.
  if (form.elements._once) form.elements._once.value += "+";
  if (dialog?.contains(form)) {
    form.reset();
    dialog.close();
    return afterSignIn();
  }
  return reply.status === 204 ? follow(reply.headers.get("Location"), form) : redraw(await reply.text(), form);
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (!isPosted(form)) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  form.querySelector(".refusal")?.remove();
  const sent = send(form, button)
    .catch(() => showRefusal(form, button, { message: "The server did not answer. What you typed is still here; try again." }))
    .finally(() => { form.ariaBusy = null; });
  if (button?.ariaKeyShortcuts) sending = sent;
});

// The second click of a double click would land on whatever has taken the button's place.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.form && isPosted(button.form)) event.preventDefault();
  if (button?.dataset.closes !== undefined) button.closest("dialog")?.close() ?? button.closest(".toast")?.remove();
});

window.addEventListener("beforeunload", (event) => {
  const unsent = [...document.querySelectorAll("main form")].filter((form) => isPosted(form) && form !== leaving);
  if (unsent.some(holdsTyping)) event.preventDefault();
});

// A key presses the link or button, or enters the field, that names it in aria-keyshortcuts.
document.addEventListener("keydown", async (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || document.querySelector("dialog[open]")) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const find = () => document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!find()) return;
  event.preventDefault();
  if (find().matches("input, textarea")) return find().focus();
  await sending;
  find()?.click();
});
