export async function chat(_w: string, _o: object): Promise<void> {}
