// A play button and a slider over some seconds.
import { button, h, row } from "./dom.js";

export class Player {
  time = 0;
  #seconds = 0;
  #last = null;

  /** `onTime` is called with each new time. */
  constructor(onTime, signal, speed = 1) {
    Object.assign(this, { onTime, speed });
    this.toggle = button("Play", () => (this.playing ? this.pause() : this.play()));
    this.slider = h("input", { type: "range", min: 0, step: "any", "aria-label": "Time" });
    this.slider.oninput = () => {
      this.pause();
      this.seek(+this.slider.value);
    };
    this.clock = h("span.quiet");
    this.element = row(this.toggle, this.slider, this.clock);
    signal.addEventListener("abort", () => this.pause());
  }

  get playing() {
    return this.#last !== null;
  }

  load(seconds, time = 0) {
    this.slider.max = this.#seconds = seconds;
    this.seek(time);
  }

  seek(time) {
    this.slider.value = this.time = Math.min(Math.max(time, 0), this.#seconds);
    this.clock.textContent = `${this.time.toFixed(1)} / ${this.#seconds.toFixed(1)} s`;
    this.onTime(this.time);
  }

  play() {
    if (this.time >= this.#seconds) this.seek(0);
    if (!this.playing) requestAnimationFrame(this.#advance);
    this.#last = performance.now();
    this.toggle.textContent = "Pause";
  }

  pause() {
    this.#last = null;
    this.toggle.textContent = "Play";
  }

  #advance = () => {
    if (!this.playing) return;
    const now = performance.now();
    const time = this.time + ((now - this.#last) / 1000) * this.speed;
    this.#last = now;
    if (time >= this.#seconds) this.pause();
    else requestAnimationFrame(this.#advance);
    this.seek(time);
  };
}
