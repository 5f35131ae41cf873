// The parts of Node.js that this package uses, so that it builds with nothing but tsc.
declare module "node:crypto" {
  export function randomUUID(): string;
}

declare module "node:http" {
  interface Response {
    statusCode: number;
    setEncoding(encoding: "utf8"): void;
    on(event: "data", listener: (text: string) => void): void;
    on(event: "end", listener: () => void): void;
    on(event: "error", listener: (error: Error) => void): void;
  }
  interface Request {
    on(event: "error", listener: (error: Error) => void): void;
    end(body: string): void;
    destroy(error: Error): void;
  }
  export class Agent {
    constructor(options: object);
  }
  export function request(url: string, options: object, onResponse: (response: Response) => void): Request;
}

declare module "node:https" {
  export * from "node:http";
}
