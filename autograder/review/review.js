// Shortcuts and conveniences. Every page also works with a mouse, and the server checks all input.
const find = selector => document.querySelector(selector);
const form = find("#mark");
const isText = element => element.matches("textarea, input[type=text], input[type=search]");

document.addEventListener("keydown", event => {
  const { key, target } = event;
  if (event.isComposing) return;
  if (key === "Escape") return target.blur();
  if (key === "Enter" && form) return onEnter(event);
  // Some keyboards need AltGr for brackets, and browsers report that as Ctrl and Alt.
  if (isText(target) || event.metaKey || (event.ctrlKey !== event.altKey && !"[]".includes(key))) return;
  const element = [...document.querySelectorAll("[data-key]")].find(each => each.dataset.key === key);
  if (!element || event.repeat) return;
  event.preventDefault();
  if (isText(element)) return element.focus(), element.select();
  element.click();
  if (key === "t" && find("#ticks").open) [...form.querySelectorAll("[name=tick_points]")].pop().focus();
});

function onEnter(event) {
  const { target } = event;
  const hasOwnUse = target.matches("textarea, button, a, summary");
  if (hasOwnUse && !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  // Left to itself, the browser would press the form's first button, which may settle a dispute.
  if (!event.repeat) (target.closest("#ticks, #keep")?.querySelector("button") ?? find("#save"))?.click();
}

function showSum() {
  const sum = find("#sum");
  if (!sum) return;
  const possible = Number(sum.dataset.possible), typed = form.elements.points.value.trim();
  const ticks = [...form.querySelectorAll("[name=tick]:checked")].map(tick => Number(tick.dataset.points));
  const start = typed ? Number(typed.replace(",", "."))
    : ticks.some(points => points > 0) ? 0 : ticks.some(points => points < 0) ? possible : NaN;
  const total = Math.min(Math.max(ticks.reduce((a, b) => a + b, start), 0), possible);
  sum.value = Number.isNaN(total) || start > possible ? "?" : Math.round(total * 100) / 100;
}

function addLine(number = "") {
  find("#lines").append(find("#line").content.cloneNode(true));
  const [line, comment] = find("#lines").lastElementChild.children;
  line.value = number;
  (number ? comment : line).focus();
}

// Looking at another member of a group must not lose what has been typed.
async function showMember(link) {
  const other = new DOMParser().parseFromString(await (await fetch(link.href)).text(), "text/html");
  const hasLines = [...form.querySelectorAll("[name=line_comment]")].some(field => field.value);
  if (!other.querySelector("#mark")) return location.assign(link.href);
  const codeOf = page => page.querySelector("#theirs").textContent.split("\n").map(line => line.trim());
  for (const field of hasLines ? form.querySelectorAll("[name=line]") : []) {
    field.dataset.code ??= codeOf(document)[field.value - 1];
    field.value = codeOf(other).indexOf(field.dataset.code) + 1 || "";
  }
  form.elements.member.value = other.querySelector("[name=member]").value;
  find(".work > div").replaceWith(other.querySelector(".work > div"));
}

document.addEventListener("click", event => {
  const member = event.target.closest("[data-member]");
  if (member && find("#lines")) return event.preventDefault(), showMember(member);
  if (event.target.matches("#theirs i") && find("#lines"))
    addLine([...document.querySelectorAll("#theirs i")].indexOf(event.target) + 1);
});
find("#add-line")?.addEventListener("click", () => addLine());
form?.addEventListener("input", event => { delete event.target.dataset.code; showSum(); });
showSum();

async function followFiles() {
  if (!find("#status [data-behind]")) return;
  try {
    const reply = await fetch("/status");
    if (!reply.ok) throw new Error();
    find("#status").innerHTML = await reply.text();
  } catch {
    find("#status").textContent = "The server has stopped. What you saved is kept.";
    return;
  }
  if (find("#status .good") && find("[data-follows-files]")) location.reload();
  setTimeout(followFiles, 1000);
}
setTimeout(followFiles, 1000);
