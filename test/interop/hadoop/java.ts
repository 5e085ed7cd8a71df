// Builds the plugin and the Java peers once, and runs them against Hadoop from Maven Central.
import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import {
  copyFileSync,
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { hostname, tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";

export const ROOT = join(import.meta.dirname, "../../..");
export const PLUGIN_JAR = join(ROOT, "hadoop/plugin/target/rackmap-hadoop.jar");
const PEERS = join(import.meta.dirname, "peers");

const SOURCES = {
  2: [`${PEERS}/common/*.java`],
  3: [`${PEERS}/*/*.java`, `${ROOT}/test/fixtures/writable-vectors/Vectors.java`],
};

export interface PeerOptions {
  /** Hadoop 3.4.2 by default. hadoop-common 2.6.3 runs the peers in `common` only. */
  hadoop?: 2 | 3;
  /** Name to address: all the DNS that the peer has, so it asks no real resolver. */
  dns?: Record<string, string>;
  env?: Record<string, string>;
}

function run(command: string, args: string[]): void {
  try {
    execFileSync(command, args, { stdio: "pipe" });
  } catch (error) {
    throw new Error(`${command} failed: ${error.code ?? ""}\n${error.stdout ?? ""}${error.stderr ?? ""}`);
  }
}

/** Runs `build` unless `target` was last built from files with the same content. */
function buildOnce(target: string, patterns: string[], build: () => void): void {
  const hash = createHash("sha256");
  for (const file of globSync(patterns).sort()) hash.update(file).update(readFileSync(file));
  const digest = hash.digest("hex");
  const stamp = join(target, "sources.sha256");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  rmSync(target, { recursive: true, force: true });
  mkdirSync(target, { recursive: true });
  build();
  writeFileSync(stamp, digest);
}

/** Hadoop, the plugin's jar and the peers. */
export function classpath(hadoop: 2 | 3 = 3): string {
  const plugin = join(ROOT, "hadoop/plugin");
  buildOnce(join(plugin, "target"), [`${plugin}/pom.xml`, `${plugin}/src/**/*.java`], () =>
    run("mvn", ["-B", "-q", "-f", plugin, "package"]),
  );

  const target = join(PEERS, "target", `hadoop${hadoop}`);
  const jarList = join(target, "jars/classpath.txt");
  buildOnce(join(target, "jars"), [`${PEERS}/pom.xml`], () =>
    run("mvn", [
      "-B",
      "-q",
      "-f",
      PEERS,
      `-Phadoop${hadoop}`,
      "dependency:build-classpath",
      `-Dmdep.outputFile=${jarList}`,
    ]),
  );

  const jars = readFileSync(jarList, "utf8");
  const classes = join(target, "classes");
  buildOnce(classes, [...SOURCES[hadoop], jarList, `${PEERS}/log4j.properties`], () => {
    run("javac", ["-proc:none", "-cp", jars, "-d", classes, ...globSync(SOURCES[hadoop])]);
    copyFileSync(join(PEERS, "log4j.properties"), join(classes, "log4j.properties"));
  });
  return [classes, PLUGIN_JAR, jars].join(delimiter);
}

/** Starts a peer that answers each line with a line. See the comment at the top of each for its usage. */
export function startPeer(name: string, args: string[] = [], { hadoop, dns, env }: PeerOptions = {}) {
  const folder = mkdtempSync(join(tmpdir(), "rackmap-peer-"));
  const hostsFile = join(folder, "hosts");
  const setDns = (names: Record<string, string>): void => {
    const all = Object.entries({ localhost: "127.0.0.1", [hostname()]: "127.0.0.1", ...names });
    writeFileSync(hostsFile, all.map(([host, address]) => `${address} ${host}\n`).join(""));
  };
  setDns(dns ?? {});
  const properties = [
    `-Djdk.net.hosts.file=${hostsFile}`,
    "-Dsun.net.inetaddr.ttl=0",
    `-Djava.io.tmpdir=${folder}`,
    "-Dfile.encoding=UTF-8",
  ];
  const child = spawn("java", [...properties, "-cp", classpath(hadoop), name, ...args], {
    cwd: folder,
    env: { ...process.env, ...env },
  });
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
    // Hadoop's own threads would keep the JVM alive, and the test waiting. The delay lets the stack trace arrive.
    if (log.includes('Exception in thread "main"')) setTimeout(() => child.kill("SIGKILL"), 1000).unref();
  });
  // A peer that dies is reported by its exit, with its log.
  child.stdin.on("error", () => {});
  const exited = once(child, "close").finally(() => rmSync(folder, { recursive: true, force: true }));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  return {
    setDns,
    log: (): string => log,
    async ask(line: string): Promise<string> {
      child.stdin.write(`${line}\n`);
      const { value, done } = await lines.next();
      if (done) throw new Error(`${name} ended with ${await exited}:\n${log}`);
      return value;
    },
    /** Sends the last input, and gives all the output that no `ask` has taken. */
    async finish(input: string[] = []): Promise<string[]> {
      child.stdin.end(input.map((line) => `${line}\n`).join(""));
      const output = await Array.fromAsync(lines);
      const [status] = await exited;
      if (status !== 0) throw new Error(`${name} ended with ${status}:\n${log}`);
      return output;
    },
    async kill(): Promise<void> {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

/** Runs a peer to its end, and gives the lines it printed. Paths in `args` must be absolute. */
export function runPeer(
  name: string,
  args: string[] = [],
  options: PeerOptions & { input?: string[] } = {},
): Promise<string[]> {
  return startPeer(name, args, options).finish(options.input);
}
