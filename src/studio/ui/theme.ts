import { useState } from 'react';

/** The system's theme applies until the person chooses one. */
export function applyTheme(): void {
  document.documentElement.className = localStorage.getItem('theme') ?? '';
}

export function useTheme(): { isDark: boolean; toggle(): void } {
  const [isDark, setDark] = useState(
    () => (localStorage.getItem('theme') ?? (matchMedia('(prefers-color-scheme: dark)').matches && 'dark')) === 'dark',
  );
  const toggle = (): void => {
    localStorage.setItem('theme', isDark ? 'light' : 'dark');
    applyTheme();
    setDark(!isDark);
  };
  return { isDark, toggle };
}
