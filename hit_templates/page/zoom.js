// Full-window image viewer. Both images share one zoom level and pan offset.

const zoom = {
  MAX_SCALE: 8,
  dialog: $("#zoom"),
  panes: $("#panes"),
  view: {},

  open(row) {
    const images = Array.from(row.querySelectorAll("img"), (image) => createElement("div", {}, image.cloneNode()));
    this.panes.replaceChildren(...images);
    this.setView({ scale: 1, x: 0.5, y: 0.5 });
    this.dialog.showModal();
    $("#zoom .close").focus();
  },

  setView(changes) {
    const clamp = (low, value, high) => Math.min(Math.max(low, value), high);
    const { scale, x, y } = { ...this.view, ...changes };
    this.view = { scale: clamp(1, scale, this.MAX_SCALE), x: clamp(0, x, 1), y: clamp(0, y, 1) };
    for (const [name, value] of Object.entries(this.view)) this.panes.style.setProperty(`--${name}`, value);
    this.panes.classList.toggle("magnified", this.view.scale > 1);
  },

  magnify(factor) {
    this.setView({ scale: this.view.scale * factor });
  },

  pan(right, down) {
    this.setView({ x: this.view.x + right / 8, y: this.view.y + down / 8 });
  },

  followPointer({ target, clientX, clientY }) {
    const pane = target.closest("#panes > div")?.getBoundingClientRect();
    if (pane) this.setView({ x: (clientX - pane.left) / pane.width, y: (clientY - pane.top) / pane.height });
  },
};

zoom.panes.addEventListener("pointermove", (event) => zoom.followPointer(event));
zoom.panes.addEventListener("click", (event) => {
  zoom.followPointer(event);
  zoom.setView({ scale: zoom.view.scale > 1 ? 1 : 3 });
});
$("#zoom-in").addEventListener("click", () => zoom.magnify(1.5));
$("#zoom-out").addEventListener("click", () => zoom.magnify(1 / 1.5));
$("#zoom .close").addEventListener("click", () => zoom.dialog.close());
