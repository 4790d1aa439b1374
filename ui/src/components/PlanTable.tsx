import { Table } from "@mantine/core";
import { capitalizeText } from "../format";

/** The lines of a copy's plan, each of which starts with a label. */
export function PlanTable({ plan }: { plan: string }) {
  const lines = plan
    .trimEnd()
    .split("\n")
    .map((line) => /^(.{12} {2}|[a-z][\w ]*: )?(.*)$/.exec(line) ?? []);
  return (
    <Table aria-label="Plan" verticalSpacing={6} withTableBorder>
      <Table.Tbody>
        {lines.map(([line, label = "", text]) => (
          <Table.Tr key={line} style={{ verticalAlign: "top" }}>
            <Table.Th w={130} scope="row">
              {capitalizeText(label.replace(/:? *$/, ""))}
            </Table.Th>
            <Table.Td className="text">{text}</Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}
