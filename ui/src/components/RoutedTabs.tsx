import { Tabs } from "@mantine/core";
import type { ReactNode } from "react";
import { updateParameters, useRoute } from "../routing";

export interface Tab {
  name: string;
  label: string;
  badge?: ReactNode;
  content: ReactNode;
}

/** Tabs whose choice is the `parameter` of the address. Only the chosen one is rendered. */
export function RoutedTabs({ parameter, tabs }: { parameter: string; tabs: (Tab | false)[] }) {
  const requested = useRoute().parameters[parameter];
  const shown = tabs.filter((tab) => tab !== false);
  const active = shown.find(({ name }) => name === requested) ?? (shown[0] as Tab);
  return (
    <Tabs
      className="rows"
      display="flex"
      value={active.name}
      onChange={(name) => updateParameters({ [parameter]: name ?? undefined })}
    >
      <Tabs.List px="xs" flex="none">
        {shown.map(({ name, label, badge }) => (
          <Tabs.Tab key={name} value={name} rightSection={badge} h={40}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel key={active.name} value={active.name} className="rows">
        {active.content}
      </Tabs.Panel>
    </Tabs>
  );
}
