/**
 * The anywidget module that carries a notebook figure's requests to the kernel, and the replies back.
 * @typedef {{get: (name: string) => string, send: (message: object) => void, on: (event: string, listener: (message: any) => void) => void}} Model
 */

export default {
  /** @param {{model: Model}} context */
  initialize({ model }) {
    /** @type {Map<string, MessagePort>} */
    const waiting = new Map();
    /** @param {MessageEvent} event */
    const relay = ({ data, ports: [port] }) => {
      if (data?.channel !== model.get("channel") || !port) return;
      const id = String(Math.random());
      waiting.set(id, port);
      model.send({ id, settings: data.settings });
    };
    model.on("msg:custom", ({ id, ...reply }) => {
      waiting.get(id)?.postMessage(reply);
      if (reply.isLast) waiting.delete(id);
    });
    addEventListener("message", relay);
    return () => removeEventListener("message", relay);
  },

  /** @param {{model: Model, el: HTMLElement}} context */
  render({ model, el }) {
    el.innerHTML = model.get("frame");
  },
};
