// The dialog in which a class is typed: to label with it, or to rename, merge or remove one.
"use strict";

const naming = (() => {
  const field = $("class-name");
  /** The class that is being edited, or null if the name is for the chosen figures. */
  let edited = null;

  /** The class that is typed, cleaned as `clean_name` does when the file is read. */
  function typedClass() {
    const typed = field.value
      .normalize("NFC")
      .replace(/[\u200b\ufeff]/g, "")
      .replace(/\s+/g, " ")
      .trim();
    // Renaming may change nothing but the case.
    const others = classes.offered().filter((name) => name !== edited || page.guessed.includes(name));
    return classes.find(typed, others) ?? typed;
  }

  function explain() {
    const [name, chosen] = [typedClass(), selection.chosen().length];
    const merges = edited !== null && name !== edited && classes.all().includes(name);
    $("naming-ok").textContent = edited === null ? "OK" : merges ? "Merge" : "Rename";
    let note = chosen ? `It becomes the label of ${count(chosen, "figure")}.` : "It gets a key of its own.";
    if (edited !== null) {
      const labelled = count(work.rowsLabelled(edited).length, "label");
      note = merges
        ? `Its ${labelled} will join those of ${classes.nameOf(name)}.`
        : `It has ${labelled}. To merge it, type another class's name. Removing it leaves its figures unlabelled.`;
      if (page.guessed.includes(edited)) note += " The model's guesses stay as they are, under the old name.";
    }
    $("naming-note").textContent = note;
  }

  function open(name) {
    edited = name;
    field.value = name === null ? "" : classes.nameOf(name);
    $("naming-title").textContent = name === null ? "Name of the class" : `Rename or merge ${classes.nameOf(name)}`;
    $("remove-class").hidden = name === null;
    $("known-classes").replaceChildren(...classes.offered().map((own) => new Option(own, classes.nameOf(own))));
    explain();
    $("naming").showModal();
    field.select();
  }

  function replaceBy(successor) {
    const [name, merges] = [edited, classes.all().includes(successor)];
    const labels = count(classes.replace(name, successor), "label");
    const done = successor ? `${merges ? "Merged into" : "Renamed to"} ${classes.nameOf(successor)}:` : "Removed";
    toast(`${done} ${labels} of ${classes.nameOf(name)}. Press U to undo.`);
    changeView({ className: view.className === name ? successor || null : view.className, overview: view.overview });
  }

  function submit() {
    const name = typedClass();
    if (!name || name === edited) return;
    if (edited !== null) return replaceBy(name);
    // The page does not move on, so that a second Enter cannot reach the next figure.
    if (selection.chosen().length) return label(name, { advance: false });
    if (!classes.all().includes(name)) classes.add(name);
    refresh();
  }

  field.oninput = explain;
  $("naming").onsubmit = submit;
  $("cancel-naming").onclick = () => $("naming").close();
  $("remove-class").onclick = () => ($("naming").close(), replaceBy(""));

  return { ask: () => open(null), edit: open };
})();
