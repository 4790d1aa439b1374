import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useRef } from "react";

interface Props<Item> {
  label: string;
  items: Item[];
  itemHeight: number;
  getKey: (item: Item) => string;
  children: (item: Item) => ReactNode;
}

/** Renders only the visible items. The arrow keys move to the first control of a neighbouring item. */
export function VirtualList<Item>({ label, items, itemHeight, getKey, children }: Props<Item>) {
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => itemHeight,
    overscan: 8,
  });

  function moveFocus(event: KeyboardEvent<HTMLElement>) {
    if (!(event.target as HTMLElement).matches("a, [type=checkbox]") || !/^Arrow(Up|Down)$/.test(event.key))
      return;
    event.preventDefault();
    const { nextElementSibling, previousElementSibling } = event.currentTarget;
    const neighbour = event.key === "ArrowDown" ? nextElementSibling : previousElementSibling;
    neighbour?.querySelector<HTMLElement>("a, input")?.focus();
  }

  return (
    <div className="scroll" ref={scroller}>
      <ul
        aria-label={label}
        style={{ position: "relative", height: virtualizer.getTotalSize(), margin: 0, listStyle: "none" }}
      >
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const item = items[index] as Item;
          return (
            <li
              key={getKey(item)}
              aria-posinset={index + 1}
              aria-setsize={items.length}
              onKeyDown={moveFocus}
              style={{ position: "absolute", top: start, insetInline: 0, height: itemHeight }}
            >
              {children(item)}
            </li>
          );
        })}
      </ul>
    </div>
  );
}
