import { Affix, Button, Menu, Notification, Stack, Text } from "@mantine/core";
import { IconChevronDown, IconDownload } from "@tabler/icons-react";
import { useMutation, useMutationState, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { callApi } from "../api/client";
import { makeApiQuery } from "../api/queries";
import type { Download, DownloadStatus, Selection } from "../api/types";
import { capitalizeText, formatCount } from "../format";
import { getFailure } from "./States";

const formats = { xlsx: "Excel", csv: "CSV", parquet: "Parquet" };
const mutationKey = ["download"];

/** The browser streams the file to disk itself. */
async function startDownload(selection: Selection, format: string): Promise<Download> {
  const download = await callApi<Download>("POST", "download", { ...selection, format });
  Object.assign(document.createElement("a"), { href: download.url, download: download.file }).click();
  return download;
}

export function DownloadMenu({ selection }: { selection?: Selection }) {
  const start = useMutation({
    mutationKey,
    gcTime: Infinity,
    mutationFn: (format: string) => startDownload(selection ?? {}, format),
  });
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <Button
          variant="default"
          flex="none"
          disabled={!selection}
          loading={start.isPending}
          leftSection={<IconDownload size={16} />}
          rightSection={<IconChevronDown size={14} />}
        >
          Download
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>All matching rows, as</Menu.Label>
        {Object.entries(formats).map(([format, label]) => (
          <Menu.Item key={format} onClick={() => start.mutate(format)}>
            {label}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}

function DownloadNotice({ download, error }: { download?: Download; error: Error | null }) {
  const [isOpen, setIsOpen] = useState(true);
  const isOver = (status?: DownloadStatus) => status?.state === "done" || status?.state === "failed";
  const query = useQuery({
    ...makeApiQuery<DownloadStatus>("GET", "download", download && { id: download.id }),
    enabled: ({ state }) => isOpen && !isOver(state.data) && !state.error,
    refetchInterval: 400,
    refetchIntervalInBackground: true,
  });
  const status = query.data;
  const cause = error ?? query.error ?? (status?.error ? { ...status, error: status.error } : null);
  const failure = cause && getFailure(cause);
  const isUneventful = status?.state === "done" && !status.notes?.length;

  useEffect(() => {
    if (!isUneventful) return;
    const timer = setTimeout(() => setIsOpen(false), 6000);
    return () => clearTimeout(timer);
  }, [isUneventful]);

  if (!isOpen) return null;
  const title = failure
    ? "The download has failed"
    : `${isOver(status) ? "Downloaded" : "Downloading"} ${download?.file}`;
  const lines = failure
    ? [failure.error, failure.remedy ?? ""]
    : [formatCount(status?.rows ?? 0, "row"), ...(status?.notes ?? [])];
  return (
    <Notification
      withBorder
      title={title}
      color={failure ? "red" : undefined}
      loading={!failure && !isOver(status)}
      onClose={() => setIsOpen(false)}
      closeButtonProps={{ "aria-label": "Close" }}
    >
      {lines.map((line) => (
        <Text key={line} className="text">
          {capitalizeText(line)}
        </Text>
      ))}
    </Notification>
  );
}

/** The progress and outcome of each download, on every page. */
export function DownloadTray() {
  const starts = useMutationState({
    filters: { mutationKey },
    select: ({ mutationId, state }) => ({ mutationId, ...state }),
  });
  return (
    <Affix position={{ bottom: 56, right: 16 }} w={380}>
      <Stack gap="xs">
        {starts
          .filter(({ status }) => status !== "pending")
          .map(({ mutationId, data, error }) => (
            <DownloadNotice key={mutationId} download={data as Download | undefined} error={error} />
          ))}
      </Stack>
    </Affix>
  );
}
