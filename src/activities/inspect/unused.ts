/** Stands for a client that only steps which write have a use for. */
export const unused = (name: string): never =>
  new Proxy(
    {},
    {
      get() {
        throw new Error(`a look from outside the worker has no ${name}`);
      },
    },
  ) as never;
