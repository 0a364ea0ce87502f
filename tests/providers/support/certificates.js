import { execFileSync } from "node:child_process";

/** Writes a private CA to ca.pem in the workspace, and gives a key and certificate that it signed for 127.0.0.1. */
export function issueCertificate(workspace) {
  const request = (options) => {
    const usual = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    execFileSync("openssl", `${usual} ${options}`.split(" "), { cwd: workspace.folder, stdio: "pipe" });
  };
  request("-subj /CN=test-ca -keyout ca.key -out ca.pem");
  const signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
  request(`-subj /CN=provider -keyout server.key -out server.pem ${signed}`);
  return { key: workspace.read("server.key"), cert: workspace.read("server.pem") };
}
