import {
  ActionIcon,
  Button,
  Group,
  Select,
  Text,
  Tooltip,
  useComputedColorScheme,
  useMantineColorScheme,
} from "@mantine/core";
import {
  IconAdjustmentsHorizontal,
  IconCode,
  IconLogout,
  IconMoon,
  IconPlayerPlay,
  IconPlugConnected,
  IconServer,
  IconSun,
  IconTable,
} from "@tabler/icons-react";
import { useEffect } from "react";
import { signOut } from "./api/client";
import { isPublished, useSession } from "./api/queries";
import type { SystemSummary } from "./api/types";
import logo from "./logo.svg";
import { makeAddress, navigateTo, useRoute } from "./routing";

const pages = [
  { name: "catalog", label: "Catalog", Icon: IconTable, roles: ["reader", "monitor", "administrator"] },
  {
    name: "designer",
    label: "Designer",
    Icon: IconAdjustmentsHorizontal,
    roles: ["reader", "monitor", "administrator"],
  },
  { name: "sql", label: "SQL", Icon: IconCode, roles: ["reader", "monitor", "administrator"] },
  { name: "runs", label: "Runs", Icon: IconPlayerPlay, roles: ["monitor", "administrator"] },
  { name: "connections", label: "Connections", Icon: IconPlugConnected, roles: ["administrator"] },
];

/** By system and page, so that each page opens as it was left. */
const lastAddresses = new Map<string, string>();

function listSystemChoices(systems: SystemSummary[], extraIds: string[]) {
  const labels = new Map<string, string>();
  for (const { id, name, address, origin } of systems) {
    if (id !== null) labels.set(id, isPublished(id) ? `${name} (published)` : name || address || origin);
  }
  for (const id of extraIds)
    labels.set(id, labels.get(id) ?? (id === "sandbox" ? "sandbox (simulated)" : id));
  // The component takes an empty value for no choice.
  return [...labels].map(([id, label]) => ({ value: `=${id}`, label }));
}

interface Props {
  page: string;
  systems: SystemSummary[];
  system?: string;
  showsSystem: boolean;
}

export function Header({ page, systems, system, showsSystem }: Props) {
  const session = useSession();
  const { parameters } = useRoute();
  const { setColorScheme } = useMantineColorScheme();
  const isDark = useComputedColorScheme() === "dark";
  const themeLabel = isDark ? "Light theme" : "Dark theme";
  const extraIds = [
    ...(session.role === "administrator" ? ["sandbox"] : []),
    ...(system === undefined ? [] : [system]),
  ];

  useEffect(() => {
    if (page !== "connections") lastAddresses.set(`${system} ${page}`, makeAddress(page, parameters));
  }, [system, page, parameters]);

  return (
    <Group component="header" className="header divided" gap="xs" wrap="nowrap">
      <img src={logo} alt="" width={26} height={26} />
      <Text size="lg" fw={650} mr="md" title={`Version ${session.version}`}>
        Spile
      </Text>
      <Group component="nav" gap={4} wrap="nowrap" mr="auto">
        {pages
          .filter(({ roles }) => roles.includes(session.role))
          .map(({ name, label, Icon }) => (
            <Button
              key={name}
              component="a"
              href={(name !== page && lastAddresses.get(`${system} ${name}`)) || makeAddress(name)}
              aria-current={name === page ? "page" : undefined}
              variant={name === page ? "light" : "subtle"}
              color={name === page ? undefined : "gray"}
              px="sm"
              leftSection={<Icon size={16} />}
            >
              {label}
            </Button>
          ))}
      </Group>
      {showsSystem && system !== undefined && (
        <Select
          aria-label="SAP system"
          w={230}
          leftSection={<IconServer size={16} />}
          data={listSystemChoices(systems, extraIds)}
          value={`=${system}`}
          onChange={(value) => navigateTo(page, { system: value?.slice(1) })}
        />
      )}
      <Tooltip label={themeLabel}>
        <ActionIcon
          variant="default"
          size="input-sm"
          aria-label={themeLabel}
          onClick={() => setColorScheme(isDark ? "light" : "dark")}
        >
          {isDark ? <IconSun size={16} /> : <IconMoon size={16} />}
        </ActionIcon>
      </Tooltip>
      {!session.local && (
        <Button
          variant="default"
          px="sm"
          aria-label="Sign out"
          rightSection={<IconLogout size={16} />}
          onClick={signOut}
        >
          {session.user || "token"}
        </Button>
      )}
    </Group>
  );
}
