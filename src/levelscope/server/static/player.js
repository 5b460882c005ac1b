// A play button and a slider over some seconds.
import { remember } from "./address.js";
import { button, h, row } from "./dom.js";

export class Player {
  time = 0;
  #seconds = 0;
  #last = null;

  /** `onTime` is called with each new time. */
  constructor(onTime, signal, speed = 1) {
    this.onTime = onTime;
    this.speed = speed;
    this.toggle = button("Play", () => this.#toggle());
    this.slider = h("input", { type: "range", min: 0, step: "any", "aria-label": "Time" });
    this.slider.oninput = () => {
      this.pause();
      this.seek(+this.slider.value);
    };
    this.slider.onchange = () => this.remember();
    this.clock = h("span.quiet");
    this.element = row(this.toggle, this.slider, this.clock);
    signal.addEventListener("abort", () => this.pause());
  }

  get playing() {
    return this.#last !== null;
  }

  #toggle() {
    if (!this.playing) return this.play();
    this.pause();
    this.remember();
  }

  /** Keep the time in the URL. */
  remember() {
    remember({ time: this.time ? [this.time] : null });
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
