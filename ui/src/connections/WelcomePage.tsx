import { Button, Center, Paper, SimpleGrid, Stack, Text, ThemeIcon, Title } from "@mantine/core";
import { IconFlask, IconPlugConnected } from "@tabler/icons-react";
import { makeAddress } from "../routing";

const choices = [
  {
    Icon: IconFlask,
    title: "Explore without SAP",
    text: "A simulated system with orders, accounting documents and master data. It needs no setup.",
    action: "Try the sandbox",
    address: makeAddress("catalog", { system: "sandbox", table: "VBAK" }),
  },
  {
    Icon: IconPlugConnected,
    title: "Use your own system",
    text: "You need its host, a client and a user. Spile only reads, and installs nothing in SAP.",
    action: "Add a connection",
    address: makeAddress("connections", { add: "1" }),
  },
];

export function WelcomePage() {
  return (
    <Center flex={1} p="xl">
      <Stack maw={680} gap="lg">
        <div>
          <Title fz={26}>Welcome to Spile</Title>
          <Text c="dimmed" size="md" mt={4}>
            Browse SAP tables, design an extraction and watch it run. No connection is saved yet.
          </Text>
        </div>
        <SimpleGrid cols={2}>
          {choices.map(({ Icon, title, text, action, address }, index) => (
            <Paper key={title} withBorder p="lg">
              <Stack gap="sm" h="100%">
                <ThemeIcon variant="light" size={40}>
                  <Icon />
                </ThemeIcon>
                <Title order={2}>{title}</Title>
                <Text c="dimmed" flex={1}>
                  {text}
                </Text>
                <Button component="a" href={address} variant={index === 0 ? "filled" : "default"}>
                  {action}
                </Button>
              </Stack>
            </Paper>
          ))}
        </SimpleGrid>
      </Stack>
    </Center>
  );
}
