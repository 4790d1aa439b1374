import {
  Button,
  Center,
  Code,
  Group,
  Paper,
  PasswordInput,
  Stack,
  Text,
  TextInput,
  Title,
} from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useEffect } from "react";
import { signIn } from "./api/client";
import { queryClient } from "./api/queries";
import { ErrorAlert } from "./components/States";
import logo from "./logo.svg";

const isLocal = document.querySelector<HTMLMetaElement>("meta[name=command]")?.content === "ui";

function PasswordForm() {
  const login = useMutation({
    mutationFn: (form: FormData) =>
      signIn(String(form.get("user")).trim() || "token", String(form.get("password"))),
    onSuccess: () => queryClient.resetQueries(),
  });
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        login.mutate(new FormData(event.currentTarget));
      }}
    >
      <Stack>
        <TextInput
          name="user"
          label="User"
          description="Leave it empty to use the server's token as the password"
          autoComplete="username"
          autoFocus
        />
        <PasswordInput
          name="password"
          label="Password"
          autoComplete="current-password"
          required
          withAsterisk={false}
        />
        <ErrorAlert error={login.error} />
        <Button type="submit" loading={login.isPending}>
          Sign in
        </Button>
      </Stack>
    </form>
  );
}

export function SignInPage() {
  // An address with a new token differs only in its fragment, so it does not load the page again.
  useEffect(() => {
    const reopenSession = () => location.hash.startsWith("#token=") && void queryClient.resetQueries();
    addEventListener("hashchange", reopenSession);
    return () => removeEventListener("hashchange", reopenSession);
  }, []);
  return (
    <Center component="main" flex={1} bg="var(--panel)">
      <Paper withBorder shadow="sm" p="xl" w={440}>
        <Group gap="sm" mb="lg">
          <img src={logo} alt="" width={32} height={32} />
          <Title>Sign in to Spile</Title>
        </Group>
        {isLocal ? (
          <Text>
            Open the latest address that <Code>spile ui</Code> has printed in its terminal. Each address signs
            one browser in, and stops working when Spile does.
          </Text>
        ) : (
          <PasswordForm />
        )}
      </Paper>
    </Center>
  );
}
