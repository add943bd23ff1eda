// Under Wine, a connection with TCP keep-alive fails.
const { Socket } = require("node:net");

const { connect } = Socket.prototype;
Socket.prototype.setKeepAlive = function () {
  return this;
};
Socket.prototype.connect = function (...args) {
  const option = Object.getOwnPropertySymbols(this).find(({ description }) => description === "kSetKeepAlive");
  if (option) this[option] = false;
  return connect.apply(this, args);
};
