import {
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryResult,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import { useEffect } from 'react';
import { toast } from '../ui/toast.tsx';
import { get, withQuery } from './client.ts';

export type Page<Item> = { items: Item[]; nextCursor: string | null };
export type List<Item> = UseInfiniteQueryResult<Item[]>;
type Options = { enabled?: boolean; refetchInterval?: number | false; staleTime?: number | 'static' };

export function useGet<Answer>(at: string, options: Options = {}): UseQueryResult<Answer> {
  return useQuery({ queryKey: [at], queryFn: () => get<Answer>(at), ...options });
}

/** A list, read a page at a time. */
export function useList<Item>(at: string, options: Options = {}): List<Item> {
  return useInfiniteQuery({
    queryKey: [at, 'pages'],
    queryFn: ({ pageParam }) => get<Page<Item>>(withQuery(at, { cursor: pageParam })),
    initialPageParam: '',
    getNextPageParam: (page) => page.nextCursor,
    select: itemsOf<Item>,
    ...options,
  });
}

const itemsOf = <Item>({ pages }: { pages: Page<Item>[] }): Item[] => pages.flatMap((page) => page.items);

/** A list of which every item is needed, as in a picker. */
export function useWholeList<Item>(at: string, options: Options = {}): List<Item> {
  const list = useList<Item>(at, options);
  const { hasNextPage, isFetching, isError, fetchNextPage } = list;
  useEffect(() => {
    if (hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [hasNextPage, isFetching, isError, fetchNextPage]);
  return list;
}

/** Something that a button does. A failure is shown in a toast. */
export function useAction<Input = void>(
  action: (input: Input) => Promise<unknown>,
): UseMutationResult<unknown, Error, Input> {
  return useMutation({ mutationFn: action, onError: (error) => toast(error.message, 'bad') });
}
