// A backend that tells what reached it.
const { createHash } = require("node:crypto");

const server = require("node:http").createServer((request, response) => {
  const url = new URL(request.url, "http://backend");
  if (url.pathname === "/api/events") {
    // It never ends, so a buffer would hold the event for ever.
    response.writeHead(200, { "Content-Type": "text/event-stream" }).write("data: an event\n\n");
  } else if (url.pathname === "/api/first-chunk") {
    request.once("data", (chunk) => console.log(`got ${chunk}`));
  } else if (url.pathname === "/api/redirect") {
    response.writeHead(302, { Location: `http://${request.headers.host}/welcome` }).end();
  } else if (url.pathname === "/api/login") {
    const cookies = [...Array(8).keys()].map((n) => `part${n}=${"x".repeat(3900)}`);
    response.writeHead(418, { "Set-Cookie": cookies, Server: "echo", snake_case: "kept" }).end("teapot");
  } else {
    let body = "";
    request.on("data", (chunk) => (body += chunk));
    request.on("end", () => response.end(JSON.stringify({ method: request.method, url: request.url, body, ...request.headers })));
  }
});

// Sends the first short message of a WebSocket back.
server.on("upgrade", (request, socket) => {
  const key = `${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`;
  const accept = createHash("sha1").update(key).digest("base64");
  socket.write(`HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`);
  socket.once("data", (frame) => {
    const text = frame.subarray(6).map((byte, n) => byte ^ frame[2 + (n % 4)]);
    socket.write(Buffer.from([0x81, text.length, ...text]));
  });
  socket.on("error", () => {});
});

server.listen(9090, process.env.HTTP_HOST, () => console.log("listening"));
