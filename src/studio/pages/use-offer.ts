import { useSearchParams } from 'wouter';

/** The workflow that a link from its editor asks this page to set up, and a way to forget it. */
export function useOffer(): [string | undefined, () => void] {
  const [search, setSearch] = useSearchParams();
  return [search.get('for') ?? undefined, () => setSearch({}, { replace: true })];
}
