// The links between the roles, which misbehave when they are told to.
import { EventEmitter, once } from "node:events";
import https from "node:https";
import net from "node:net";
import path from "node:path";

/** Stands in for a role with its certificate, and passes each request to one of its servers. */
export class HttpLink extends EventEmitter {
  // What happens to the next POST that matters: [kind, a function to call afterwards].
  next = null;
  #earlier = [];

  constructor(fleet, role, names, random) {
    super();
    Object.assign(this, { fleet, role, names, random });
  }

  async open() {
    const identity = { cert: this.fleet.read(`${this.role}/tls.crt`), key: this.fleet.read(`${this.role}/tls.key`) };
    this.server = https.createServer(identity, (request, response) => this.#pass(request, response).catch(() => request.socket.destroy()));
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.fleet.connect(this.role, this.server.address().port);
  }

  close() {
    this.server.closeAllConnections();
    this.server.close();
  }

  async #pass(request, response) {
    const body = Buffer.concat(await request.toArray());
    const pick = (list) => list[Math.floor(this.random() * list.length)];
    const sendTo = (name) => this.fleet.request(name, request.method, request.url, request.headers, body);
    const name = pick(this.names);
    // The query for a token key is a short POST.
    const matters = request.method === "POST" && body.length > 200;
    const [fault, done] = (matters && this.next) || [];
    if (matters) {
      this.next = null;
      this.emit("request", name);
    }
    if (request.url === "/v1/shares") this.emit("shares");
    try {
      if (fault === "drop a request") throw new Error(fault);
      const copies = { "repeat a request": [name, name, name], "race both servers": [...this.names, ...this.names] }[fault] ?? [name];
      let answer = await Promise.any(copies.map(sendTo));
      if (fault === "replay earlier requests") await Promise.allSettled(this.#earlier.slice(-8).map(({ send }) => send(pick(this.names))));
      if (matters) this.#earlier.push({ send: sendTo, answer });
      if (fault === "drop a response") throw new Error(fault);
      if (fault === "repeat an earlier response") ({ answer } = pick(this.#earlier));
      this.emit("answer", answer, request.url, body);
      response.writeHead(answer.status, answer.headers).end(answer.body);
    } finally {
      done?.();
    }
  }
}

/** Stands in for PostgreSQL's socket, and can let a COMMIT through but not its answer. */
export class DatabaseLink {
  onCommit = null;

  constructor(postgres, folder) {
    this.server = net.createServer((client) => {
      const server = net.connect(postgres.socket);
      for (const [one, other] of [[client, server], [server, client]]) one.on("error", () => {}).on("close", () => other.destroy());
      let isCut = false;
      server.on("data", (data) => (isCut ? client.destroy() : client.write(data)));
      client.on("data", (data) => {
        server.write(data);
        if (!this.onCommit || !data.includes("COMMIT\0")) return;
        isCut = true;
        this.onCommit();
        this.onCommit = null;
      });
    }).listen(path.join(folder, path.basename(postgres.socket))).unref();
  }
}
