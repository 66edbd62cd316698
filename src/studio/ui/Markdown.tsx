import type { ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';

function Outside({ href, children }: { href?: string; children?: ReactNode }): ReactNode {
  return href ? (
    <a href={href} title={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  ) : (
    children
  );
}

const components: Components = {
  a: Outside,
  // Loading an image would send its URL, and whatever a model wrote into it, to another server.
  img: ({ src, alt }) => <Outside href={src}>Image: {alt || src}</Outside>,
};

/** Markdown as React elements. HTML in it is shown as text. */
export default function Markdown({ text }: { text: string }): ReactNode {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
