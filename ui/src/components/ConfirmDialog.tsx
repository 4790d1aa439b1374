import { Button, Group, Modal, Stack, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { ErrorAlert } from "./States";

export interface Confirmation {
  title: string;
  text: string;
  verb: string;
  action: () => Promise<unknown>;
}

export function ConfirmDialog({
  title,
  text,
  verb,
  action,
  onClose,
}: Confirmation & { onClose: () => void }) {
  const confirmed = useMutation({ mutationFn: action, onSuccess: onClose });
  return (
    <Modal opened title={title} onClose={onClose}>
      <Stack>
        <Text className="text">{text}</Text>
        <ErrorAlert error={confirmed.error} />
        <Group justify="end">
          <Button variant="default" onClick={onClose} data-autofocus>
            Cancel
          </Button>
          <Button color="red" loading={confirmed.isPending} onClick={() => confirmed.mutate()}>
            {verb}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
