/** The width of the labels, left of the time axis. */
export const GUTTER = 164;

/**
 * The stretch of time on show.
 * @typedef {{from: number, until: number, width: number}} Axis
 */

/**
 * @param {Axis} axis
 * @param {number} at
 */
export const xOf = (axis, at) => GUTTER + ((at - axis.from) / (axis.until - axis.from)) * (axis.width - GUTTER);

/**
 * @param {Axis} axis
 * @param {number} x
 */
export const timeAt = (axis, x) => axis.from + ((x - GUTTER) / (axis.width - GUTTER)) * (axis.until - axis.from);

/**
 * Returns round local times, about 80 pixels apart.
 * @param {Axis} axis
 */
export function ticksOf(axis) {
  const least = timeAt(axis, GUTTER + 80) - axis.from;
  const step = 60_000 * ([5, 15, 30, 60, 120, 180, 360, 720].find((minutes) => minutes * 60_000 >= least) ?? 1440);
  const zone = new Date(axis.from).getTimezoneOffset() * 60_000;
  const ticks = [];
  for (let at = Math.ceil((axis.from - zone) / step) * step + zone; at < axis.until; at += step) ticks.push(at);
  return ticks;
}

/**
 * Clears a canvas, at the screen's resolution.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function begin(canvas, width, height) {
  const [wide, high] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
  if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.resetTransform();
  pen.clearRect(0, 0, wide, high);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  return pen;
}

const family = getComputedStyle(document.body).fontFamily;

/**
 * Writes text, cut to fit.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {string} colour
 * @param {{align?: CanvasTextAlign, bold?: boolean, room?: number}} [style]
 */
export function write(pen, text, x, y, colour, { align = "left", bold = false, room } = {}) {
  Object.assign(pen, { font: `${bold ? 600 : 400} 11.5px ${family}`, fillStyle: colour, textAlign: align });
  const share = room ? room / pen.measureText(text).width : 1;
  pen.fillText(share < 1 ? `${text.slice(0, Math.max(0, Math.floor(text.length * share) - 1))}…` : text, x, y);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} colour
 */
export function hatching(pen, colour) {
  const tile = new OffscreenCanvas(5, 5);
  const tilePen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
  tilePen.fillStyle = colour;
  for (let x = 0; x < 5; x++) {
    for (const y of [4 - x, (5 - x) % 5]) tilePen.fillRect(x, y, 1, 1);
  }
  return /** @type {CanvasPattern} */ (pen.createPattern(tile, "repeat"));
}

/**
 * Upright stripes, which show even in a row that is one pixel high.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} colour
 * @param {string} ground
 */
export function dashes(pen, colour, ground) {
  const tile = new OffscreenCanvas(7, 1);
  const tilePen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
  tilePen.fillStyle = ground;
  tilePen.fillRect(0, 0, 7, 1);
  tilePen.fillStyle = colour;
  tilePen.fillRect(0, 0, 3, 1);
  return /** @type {CanvasPattern} */ (pen.createPattern(tile, "repeat"));
}
