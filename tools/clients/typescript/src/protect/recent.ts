/** A map that forgets its oldest entries, for what a long-lived process keeps by call or by turn. */
export class Recent<Value> extends Map<string, Value> {
  constructor(private readonly sizeMax: number) {
    super();
  }

  override set(key: string, value: Value): this {
    super.set(key, value);
    if (this.size > this.sizeMax) this.delete(this.keys().next().value!);
    return this;
  }
}
