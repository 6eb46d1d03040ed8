/** @import * as api from "../index.js" */

class SnowmintError extends Error {
  name = "SnowmintError";

  /**
   * @param {api.SnowmintError["code"]} code
   * @param {string} message
   * @param {unknown} [cause]
   */
  constructor(code, message, cause) {
    super(message, cause === undefined ? {} : { cause });
    this.code = code;
  }
}

module.exports = { SnowmintError };
