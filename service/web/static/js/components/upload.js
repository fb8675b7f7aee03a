import { postMultipart } from "../api.js";
import { h, renderUserText, replaceChildren } from "../dom.js";
import { formatPercent } from "../format.js";
import { renderMeter } from "./blocks.js";
import { renderField, renderSelect, renderTextInput } from "./form.js";
import { renderIcon } from "./icons.js";

export const TABLE_FORMATS = "CSV, Excel, ODS, JSON or Parquet";

const ENCODINGS = [
  { name: "utf-8", title: "Unicode (UTF-8)" },
  { name: "cp1252", title: "Western European (Windows)" },
  { name: "mac_roman", title: "Western European (Mac)" },
  { name: "cp850", title: "Western European (DOS)" },
  { name: "cp1250", title: "Central European" },
  { name: "cp1257", title: "Baltic" },
  { name: "cp1251", title: "Cyrillic" },
  { name: "cp1253", title: "Greek" },
  { name: "cp1254", title: "Turkish" },
  { name: "cp1255", title: "Hebrew" },
  { name: "cp1256", title: "Arabic" },
  { name: "cp874", title: "Thai" },
  { name: "cp932", title: "Japanese (Shift JIS)" },
  { name: "gb18030", title: "Chinese, simplified" },
  { name: "big5", title: "Chinese, traditional" },
  { name: "cp949", title: "Korean" },
  { name: "utf-16-le", title: "Unicode (UTF-16)" },
];

const pickersByFile = new WeakMap(); // File -> the picker element that selected it

/** Return a file input that also accepts a dropped file. `selectFile(file)` selects one from code. */
export function createFilePicker(label, hint) {
  const caption = h("strong", label);
  const input = h("input", { type: "file", name: "file", required: true, "aria-label": label });
  const picker = h("label.dropzone", input, renderIcon("upload"), caption, h("span.hint", hint));
  input.onchange = () => {
    const [file] = input.files;
    replaceChildren(caption, file ? renderUserText(file.name) : label);
    if (file) pickersByFile.set(file, picker);
  };
  picker.selectFile = (file) => {
    const transfer = new DataTransfer();
    transfer.items.add(file);
    input.files = transfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  };
  return picker;
}

export const renderReadOptions = () => [
  renderField("Encoding", renderSelect("encoding", "", [{ name: "", title: "Default" }, ...ENCODINGS])),
  renderField("Sheet", renderTextInput("sheet", "", { placeholder: "The only table" })),
];

/** POST the non-blank `values` to `path` as multipart, showing progress in the file's picker. */
export async function uploadFile(path, values) {
  const body = new FormData();
  for (const [name, value] of Object.entries(values)) if (value) body.append(name, value);
  const status = h("span.upload-progress", { role: "status" });
  const showProgress = (fraction) =>
    replaceChildren(
      status,
      fraction < 1 ? [renderMeter(fraction), `Sending, ${formatPercent(fraction)}`] : "Reading the file…",
    );
  pickersByFile.get(values.file)?.append(status);
  try {
    showProgress(0);
    return await postMultipart(path, body, showProgress);
  } finally {
    status.remove();
  }
}
