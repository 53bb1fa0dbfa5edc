/** Resolves to the upload's id. Not `fetch`, which tells nothing of an upload's progress. */
export function upload(file: File, onProgress: (share: number) => void, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('POST', `api/setup/uploads?name=${encodeURIComponent(file.name)}`);
    request.responseType = 'json';
    request.upload.onprogress = ({ loaded, total }) => onProgress(total && loaded / total);
    request.onloadend = () => {
      const { response } = request;
      if (response?.upload) return resolve(response.upload);
      const unanswered = 'The file was not sent. Check that it is a file, and that Sidestream is running.';
      reject(new Error(response?.error?.message ?? unanswered));
    };
    signal.onabort = () => request.abort();
    request.send(file);
  });
}
