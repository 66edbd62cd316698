export async function run(_w: string, _i: string[], _o: object): Promise<void> {}
