import java.io.File;
import java.nio.file.*;
import java.security.KeyStore;
import java.util.*;

/** ExportKeys STORE PASSWORD: writes ALIAS.crt and ALIAS.key as PEM for each entry, which keytool cannot do for keys. */
public class ExportKeys {
  public static void main(String[] args) throws Exception {
    char[] password = args[1].toCharArray();
    KeyStore store = KeyStore.getInstance(new File(args[0]), password);
    for (String alias : Collections.list(store.aliases())) {
      write(alias + ".crt", "CERTIFICATE", store.getCertificate(alias).getEncoded());
      write(alias + ".key", "PRIVATE KEY", store.getKey(alias, password).getEncoded());
    }
  }

  static void write(String file, String label, byte[] bytes) throws Exception {
    String body = Base64.getMimeEncoder(64, "\n".getBytes()).encodeToString(bytes);
    Files.writeString(Path.of(file), "-----BEGIN %s-----\n%s\n-----END %1$s-----\n".formatted(label, body));
  }
}
