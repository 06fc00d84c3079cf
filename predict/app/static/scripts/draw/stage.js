// A part of a photo on a canvas, with CAD models and boxes over it.

import { area, height, width, wholeOf } from "../boxes.js";
import { element } from "../dom.js";
import { drawModel } from "./model.js";

const CORNERS = ["x1 y1", "x2 y1", "x1 y2", "x2 y2"];
const TAG = { height: 20, perLetter: 8 }; // pixels

export class Stage {
  #photoLayer = element("canvas");
  #modelLayer = element("canvas");
  #boxLayer = element("div", { className: "boxes" });
  #scene = null;
  #painted = { bitmap: null, layout: "" };
  #frame = 0;

  constructor(container) {
    this.container = container;
    container.append(this.#photoLayer, this.#modelLayer, this.#boxLayer);
    new ResizeObserver(() => this.show(this.#scene)).observe(container);
  }

  /**
   * A scene has a `photo`, the `region` of it to fit in, `models` ({mesh, angles, box, projection}) and
   * `boxes` ({box, number, className, tag, handles}). It is painted once a frame, however often it changes.
   */
  show(scene) {
    this.#scene = scene;
    cancelAnimationFrame(this.#frame);
    if (scene) this.#frame = requestAnimationFrame(() => this.#paint());
  }

  /** The point of the photo under the pointer. */
  pointAt({ clientX, clientY }) {
    const { zoom, x, y } = this.#transform();
    const { left, top } = this.container.getBoundingClientRect();
    return { x: (clientX - left - x) / zoom, y: (clientY - top - y) / zoom };
  }

  /** The photo with its models and tags, as a PNG. */
  toBlob() {
    const canvas = new OffscreenCanvas(this.#photoLayer.width, this.#photoLayer.height);
    const context = canvas.getContext("2d");
    for (const layer of [this.#photoLayer, this.#modelLayer]) context.drawImage(layer, 0, 0);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "600 13px system-ui, sans-serif";
    const origin = this.container.getBoundingClientRect();
    for (const tag of this.#boxLayer.querySelectorAll(".tag")) {
      const plate = tag.getBoundingClientRect();
      context.fillStyle = "#111d";
      context.fillRect(plate.x - origin.x, plate.y - origin.y, plate.width, plate.height);
      context.fillStyle = "#fff";
      context.fillText(tag.textContent, plate.x - origin.x + 6, plate.bottom - origin.y - 5);
    }
    return canvas.convertToBlob();
  }

  #transform() {
    const { region } = this.#scene;
    const { clientWidth, clientHeight } = this.container;
    const zoom = Math.min(clientWidth / width(region), clientHeight / height(region));
    const x = (clientWidth - zoom * (region.x1 + region.x2)) / 2;
    return { zoom, x, y: (clientHeight - zoom * (region.y1 + region.y2)) / 2 };
  }

  #paint() {
    if (!this.container.clientWidth) return;
    const { photo, models = [], boxes = [] } = this.#scene;
    const { zoom, x, y } = this.#transform();
    const placed = (box) => ({
      x1: x + zoom * box.x1,
      y1: y + zoom * box.y1,
      x2: x + zoom * box.x2,
      y2: y + zoom * box.y2,
    });
    const layout = [zoom, x, y, devicePixelRatio].join();
    if (this.#painted.bitmap !== photo.bitmap || this.#painted.layout !== layout) {
      const whole = placed(wholeOf(photo));
      this.#cleared(this.#photoLayer).drawImage(photo.bitmap, whole.x1, whole.y1, width(whole), height(whole));
      this.#painted = { bitmap: photo.bitmap, layout };
    }
    const context = this.#cleared(this.#modelLayer);
    for (const { mesh, angles, box, projection } of [...models].sort((a, b) => area(a.box) - area(b.box))) {
      const share = Math.max(width(box), height(box)) / Math.max(photo.width, photo.height);
      const onCanvas = projection && [
        ...[x, y].map((shift, row) => projection[row].map((value, at) => zoom * value + shift * projection[2][at])),
        projection[2],
      ];
      drawModel(context, mesh, angles, placed(box), share, onCanvas);
    }
    // The smallest on top, so that each can be clicked.
    const largestFirst = [...boxes].sort((a, b) => area(b.box) - area(a.box));
    this.#boxLayer.replaceChildren(...largestFirst.map((mark) => this.#outline(mark, placed(mark.box))));
  }

  #cleared(canvas) {
    canvas.width = Math.round(this.container.clientWidth * devicePixelRatio);
    canvas.height = Math.round(this.container.clientHeight * devicePixelRatio);
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    context.imageSmoothingQuality = "medium";
    return context;
  }

  #outline({ number, className = "", tag, handles }, box) {
    const outline = element("div", { className: `box ${className}` });
    outline.dataset.number = number;
    for (const [name, pixels] of Object.entries({
      left: box.x1,
      top: box.y1,
      width: width(box),
      height: height(box),
    })) {
      outline.style[name] = `${pixels}px`;
    }
    if (tag) {
      // The fullest wording that the box has room for.
      const text = tag.find((wording) => wording.length * TAG.perLetter <= width(box)) ?? tag.at(-1);
      const plate = outline.appendChild(element("span", { className: "tag" }, text));
      plate.classList.toggle("inside", box.y1 < TAG.height);
      plate.classList.toggle("leftward", box.x1 + (text.length + 2) * TAG.perLetter > this.container.clientWidth);
    }
    for (const edges of handles ? CORNERS : []) {
      outline.appendChild(element("span", { className: "handle" })).dataset.edges = edges;
    }
    return outline;
  }
}
